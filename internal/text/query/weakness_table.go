package query

// weaknessTable lists the kinds of flaw: their CWEs, how advisories word them,
// how commit messages name them, and what their fixes tend to write.
var weaknessTable = []struct{ label, cwes, pattern, names, remedy string }{
	{
		label: "cross-site scripting", cwes: "79 80 83 116", names: "xss scripting injection",
		pattern: `xss|cross.site.script|web script|html inject|script inject|page generation`,
		remedy:  "escape sanitize sanitizer html encode purify dompurify innerhtml markup csp javascript safe",
	},
	{
		label: "request forgery", cwes: "352", names: "csrf xsrf forgery",
		pattern: `csrf|xsrf|cross.site.request`,
		remedy:  "token post crumb samesite origin referer requirepost",
	},
	{
		label: "server-side request forgery", cwes: "918", names: "ssrf forgery",
		pattern: `ssrf|server.side.request`,
		remedy:  "url host localhost loopback private internal address allowlist whitelist redirect scheme",
	},
	{
		label: "XML entity expansion", cwes: "611 776 827", names: "xxe entity",
		pattern: `xxe|external entit|entity expansion|billion laughs`,
		remedy:  "doctype dtd external xml parser feature secure sax defusedxml",
	},
	{
		label: "path traversal", cwes: "22 23 24 29 35 36 59 73", names: "traversal slip symlink",
		pattern: `traversal|zip.?slip|symlink|symbolic link|outside (?:of )?the .{0,30}(?:director|folder)|file inclusion|arbitrary files?`,
		remedy:  "path canonical normalize clean realpath abspath basename absolute relative outside directory filename startswith",
	},
	{
		label: "SQL injection", cwes: "89 564 943", names: "sql injection sqli",
		pattern: `sql.?inject|sqli\b`,
		remedy:  "escape quote parameter bind prepared query statement",
	},
	{
		label: "command injection", cwes: "77 78 88", names: "injection command shell",
		pattern: `command.inject|shell.inject|argument.inject|os command|arbitrary (?:\w+ )?commands`,
		remedy:  "escape quote sanitize exec spawn argument subprocess shlex",
	},
	{
		label: "code injection", cwes: "94 95 917 1336 470", names: "rce injection sandbox execution",
		pattern: `code.inject|code execution|execute arbitrary|\brce\b|template inject|sandbox`,
		remedy:  "eval restrict block blacklist whitelist allowlist unsafe expression disallow",
	},
	{
		label: "unsafe deserialization", cwes: "502", names: "deserialization gadget",
		pattern: `deserializ|unserializ|gadget|pickle|unmarshal`,
		remedy:  "class whitelist blacklist allowlist block trusted filter safe yaml pickle serializable",
	},
	{
		label: "prototype pollution", cwes: "1321 915", names: "prototype pollution",
		pattern: `prototype.pollut|__proto__`,
		remedy:  "proto constructor hasownproperty key create null",
	},
	{
		label: "a slow regular expression", cwes: "1333 185", names: "redos regex backtracking",
		pattern: `redos|regular expression|backtrack|regex`,
		remedy:  "regexp pattern catastrophic exponential quadratic length",
	},
	{
		label: "resource exhaustion", cwes: "400 770 789 405 409", names: "dos denial exhaustion oom",
		pattern: `denial.of.service|\bdos\b|exhaust|resource consumption|out.of.memory|without limits`,
		remedy:  "limit max maximum size length exceed large bound timeout memory",
	},
	{
		label: "an endless loop or recursion", cwes: "835 834 674", names: "infinite loop recursion overflow",
		pattern: `infinite|endless|recursion|stack.?overflow`,
		remedy:  "depth limit max nested break eof",
	},
	{
		label: "a crash", cwes: "476 248 617 369 754 755", names: "crash panic segfault npe",
		pattern: `null.pointer|nil.pointer|panic|segfault|segmentation|crash|by zero|uncaught|assertion|null.?deref|null.?ptr`,
		remedy:  "null nil check empty zero error catch invalid",
	},
	{
		label: "an out-of-bounds access", cwes: "119 120 121 122 125 787 129 131", names: "overflow oob bounds overrun",
		pattern: `buffer.over|out.of.bounds|over.?read|heap.{0,12}overflow|memory corruption|\boob\b|overrun|buffer.under|bounds.check|invalid (?:read|write)|(?:stack|heap).based buffer`,
		remedy:  "buffer length size check index fuzz truncate",
	},
	{
		label: "an integer overflow", cwes: "190 191 680 681", names: "overflow underflow integer",
		pattern: `integer.(?:over|under)flow|wraparound`,
		remedy:  "max checked cast size range",
	},
	{
		label: "a leak or misuse of memory", cwes: "415 416 401 404 772", names: "uaf free leak",
		pattern: `use.after.free|double.free|memory leak|\buaf\b|memleak`,
		remedy:  "release close lifetime reference dangling unsound",
	},
	{
		label: "a race", cwes: "362 367 366", names: "race concurrent",
		pattern: `race condition|toctou|concurren`,
		remedy:  "lock mutex atomic synchronized thread",
	},
	{
		label: "an open redirect", cwes: "601", names: "redirect",
		pattern: `open.redirect|untrusted site|redirect users`,
		remedy:  "url next safe host relative scheme slash location",
	},
	{
		label: "header injection or smuggling", cwes: "93 113 117 444 436", names: "smuggling crlf injection splitting",
		pattern: `smuggl|crlf|response splitting|header inject|log inject`,
		remedy:  "header newline chunked transfer encoding content length invalid reject strict whitespace",
	},
	{
		label: "missing authorization", cwes: "862 863 285 284 269 264 266 639 648 732 276 280 283 1220", names: "permission authorization privilege access",
		pattern: `permission|authoriz|access.control|privilege|idor|access restriction`,
		remedy:  "check admin owner role forbidden deny unauthorized acl restrict",
	},
	{
		label: "an authentication bypass", cwes: "287 288 290 294 303 305 306", names: "authentication bypass auth",
		pattern: `authentication bypass|bypass authentication|improper authentication|unauthenticated|impersonat|spoof`,
		remedy:  "login verify token password credential session require",
	},
	{
		label: "a disclosure", cwes: "200 201 209 212 359 497 532 538 668 522 312 256", names: "leak disclosure expose sensitive",
		pattern: `disclos|exposure|sensitive (?:information|data)|leak|plain.?text|clear.?text|unencrypted`,
		remedy:  "hide mask redact secret password log private encrypt remove",
	},
	{
		label: "a side channel", cwes: "203 204 208 385", names: "timing enumeration",
		pattern: `timing|constant.time|discrepancy|enumerat|side.channel`,
		remedy:  "constant compare equal exist generic message digest",
	},
	{
		label: "an unchecked certificate", cwes: "295 297 300 319", names: "certificate tls ssl mitm",
		pattern: `certificate|man.in.the.middle|mitm|hostname verif`,
		remedy:  "verify hostname trust validation https insecure",
	},
	{
		label: "an unchecked signature", cwes: "345 347 354", names: "signature",
		pattern: `signature`,
		remedy:  "verify algorithm digest key signed",
	},
	{
		label: "weak cryptography", cwes: "326 327 328 330 331 338 916 321 798", names: "random weak entropy",
		pattern: `random|entropy|weak (?:hash|cipher|encrypt|crypt)|hard.?coded|predictable`,
		remedy:  "secure crypto secret generate hash salt",
	},
	{
		label: "a lingering session", cwes: "384 613", names: "session fixation",
		pattern: `session.fixation|session.expir|invalidat`,
		remedy:  "invalidate expire logout regenerate revoke cookie",
	},
	{
		label: "an unsafe cookie", cwes: "614 1004 1275", names: "cookie",
		pattern: `cookie`,
		remedy:  "secure httponly samesite",
	},
	{
		label: "unlimited guessing", cwes: "307 799 521", names: "brute ratelimit",
		pattern: `brute.?force|rate.?limit|excessive authentication|weak password|password requirements`,
		remedy:  "rate limit attempt throttle captcha password complexity",
	},
	{
		label: "an unrestricted upload", cwes: "434", names: "upload",
		pattern: `unrestricted.{0,20}upload|file upload`,
		remedy:  "extension mime type allowed file",
	},
	{
		label: "clickjacking", cwes: "1021", names: "clickjacking",
		pattern: `clickjack|ui layers`,
		remedy:  "frame options ancestors header",
	},
	{
		label: "an unsafe temporary file", cwes: "377 378 379", names: "temporary temp",
		pattern: `temporary (?:file|director)|temp (?:file|dir)`,
		remedy:  "tmp permission mkstemp createtempfile",
	},
	{
		label: "an unchecked origin", cwes: "346 942", names: "cors origin",
		pattern: `cors\b|cross.origin|origin validation|rebinding`,
		remedy:  "host header allowed",
	},
	{
		label: "formula injection", cwes: "1236", names: "csv formula injection",
		pattern: `csv inject|formula`,
		remedy:  "escape export",
	},
	{
		label: "unchecked input", cwes: "20", names: "validation",
		pattern: `input validation`,
		remedy:  "validate check invalid reject",
	},
}
