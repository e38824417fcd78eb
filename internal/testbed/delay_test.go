package testbed

import (
	"io"
	"net"
	"testing"
	"time"
)

func startEcho(t *testing.T) (port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			_ = conn.Close()
		}
	}()
	_, port, err = net.SplitHostPort(listener.Addr().String())
	Must(t, err)
	return port
}

func TestDelayProxyCountsTheHandshakeAndEachExchange(t *testing.T) {
	const roundTrip = 20 * time.Millisecond
	proxy := StartDelayProxy(t, startEcho(t), roundTrip)
	began := time.Now()
	conn, err := net.Dial("tcp", "127.0.0.1:"+proxy.Port)
	Must(t, err)
	defer conn.Close()
	for _, word := range []string{"one", "two", "three"} {
		_, err := io.WriteString(conn, word)
		Must(t, err)
		reply := make([]byte, len(word))
		_, err = io.ReadFull(conn, reply)
		Must(t, err)
		if string(reply) != word {
			t.Errorf("sent %q, got %q", word, reply)
		}
	}
	if got, took := proxy.RoundTrips(), time.Since(began); got != 4 || took < 4*roundTrip {
		t.Errorf("%d round trips in %s, want 4 of %s each", got, took, roundTrip)
	}
}
