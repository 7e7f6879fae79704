# Every flag is a key here; `patchtrace serve --help` lists them all. A variable
# such as PATCHTRACE_TOP beats this file, and a flag beats both. The values that
# are not commented out are the defaults.

# The review page and the API. Beyond loopback, writes need a token.
listen: 127.0.0.1:8080
#token: a-long-random-string
#public-url: https://patchtrace.example.org

# Feeds. Keys are optional, and raise the rate limits.
schedule: "@every 10m"
lookback: 24h
#nvd-key: your-key
#github-token: your-token

# Which repositories to follow, and the room for them.
max-repo-size: 2GiB
disk-budget: 50GiB
#watch: [github.com/apache/*, gitlab.com/example/*, pkg:npm/undici@6.11.0]
#sbom: [/etc/patchtrace/sbom.json]
#allow-host: [default, git.example.org]
#clone-token: [github.com=your-token]

# Where new answers are announced.
#chat: [slack=https://hooks.example.org/your-hook]
#chat-severity: high

# Outside servers, in place of the embedded ones. Processes that share them may split the roles.
#nats: tls://nats1.example.org:4222,tls://nats2.example.org:4222,tls://nats3.example.org:4222
#nats-creds: /etc/patchtrace/nats.creds
#nats-replicas: 3
#role: [index, rank]
#elasticsearch: https://search.example.org:9200
#elasticsearch-key: your-key
#qdrant: https://qdrant.example.org:6334
#qdrant-key: your-key
