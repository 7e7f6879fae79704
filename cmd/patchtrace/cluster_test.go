package main

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

func freeAddresses(t *testing.T, n int) (addresses []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// startCluster returns three NATS processes, and the flags that reach them.
func startCluster(t *testing.T) (nodes []*process, flags []string) {
	t.Helper()
	addresses := freeAddresses(t, 6)
	clients, routes := addresses[:3], addresses[3:]
	for i := range clients {
		nodes = append(nodes, start(t, "nats-server", writeFile(t, "nats.conf", fmt.Sprintf(`
			server_name: n%d
			listen: %q
			authorization { token: "cluster-token" }
			jetstream { store_dir: %q }
			cluster { name: test, listen: %q, routes: ["nats://%s"] }
		`, i, clients[i], t.TempDir(), routes[i], strings.Join(routes, `", "nats://`)))))
	}
	for _, address := range clients {
		natstest.Eventually(t, "a node to listen", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	return nodes, []string{"--nats", "nats://" + strings.Join(clients, ",nats://"), "--nats-token", "cluster-token", "--nats-replicas", "3"}
}

func TestANodeAndAWorkerDieMidIndex(t *testing.T) {
	w := newWorld(t)
	nodes, flags := startCluster(t)
	// The first clone is held up until its worker is dead.
	cloning, killed := make(chan struct{}), make(chan struct{})
	hold, release := sync.OnceFunc(func() { close(cloning) }), sync.OnceFunc(func() { close(killed) })
	defer release()
	var flaws []feedtest.Record
	var ids []string
	for i := range 4 {
		id := fmt.Sprint("CVE-2026-", 8000+i)
		p, _ := w.fixed(fmt.Sprint("unpack", i), id, 300)
		flaws, ids = append(flaws, p.flaw(id)), append(ids, id)
		flags = append(flags, p.overHTTP(t, func() {
			if i == 0 {
				hold()
				<-killed
			}
		}))
	}
	role := func(roles string) served {
		return w.serve(append([]string{"--role", roles, "--data", t.TempDir(), "--lease-ttl", "8s"}, flags...)...)
	}
	front, doomed := role("poll,web"), role("index,rank")
	w.Put(feedtest.MITRE, flaws[:2]...)
	<-cloning
	front.result(ids[1], "answered while another repository is stuck", leads(w.trace("", ids[1]).only(t).Candidates[0].Commit))

	role("index,rank")
	w.Put(feedtest.NVD, flaws[2:]...)
	// Alone in the folder of its clone, the second worker must take over both repositories.
	doomed.kill()
	nodes[0].kill()
	release()
	w.expectAsUndisturbed(front, ids)
}
