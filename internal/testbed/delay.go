package testbed

import (
	"net"
	"sync"
	"testing"
	"time"
)

// A DelayProxy is a TCP proxy on 127.0.0.1 that stands for a long link with no limit on its bandwidth.
//
// It counts round trips by the turns of direction in the longest chain of messages, each sent after the one before
// had arrived. So requests that are sent without waiting share a round trip, and so do parallel connections.
type DelayProxy struct {
	Port string

	oneWay time.Duration

	mutex          sync.Mutex
	client, server linkEnd
}

// A linkEnd is all the clients, or the server.
type linkEnd struct {
	trips int // one way each, in the longest chain that has arrived here
}

type packet struct {
	data  []byte // none for the end of the stream
	due   time.Time
	trips int
}

// StartDelayProxy starts one before a port of 127.0.0.1. Each direction takes half of roundTrip.
func StartDelayProxy(t testing.TB, port string, roundTrip time.Duration) *DelayProxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	proxy := &DelayProxy{oneWay: roundTrip / 2}
	_, proxy.Port, err = net.SplitHostPort(listener.Addr().String())
	Must(t, err)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go proxy.connect(client, "127.0.0.1:"+port)
		}
	}()
	return proxy
}

// RoundTrips counts those that the clients have completed so far, with one for TCP's handshake.
func (p *DelayProxy) RoundTrips() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.client.trips / 2
}

func (p *DelayProxy) connect(client net.Conn, address string) {
	defer client.Close()
	// The kernel has already answered the handshake, so it is paid for here.
	p.deliver(p.send(&p.client, nil), &p.server)
	p.deliver(p.send(&p.server, nil), &p.client)
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var directions sync.WaitGroup
	directions.Go(func() { p.write(server, &p.server, p.read(client, &p.client)) })
	directions.Go(func() { p.write(client, &p.client, p.read(server, &p.server)) })
	directions.Wait()
}

// read goes on while earlier packets are under way, so that their delays overlap.
func (p *DelayProxy) read(conn net.Conn, from *linkEnd) <-chan packet {
	packets := make(chan packet, 4096)
	go func() {
		defer close(packets)
		for {
			buffer := make([]byte, 32<<10)
			n, err := conn.Read(buffer)
			if err != nil {
				packets <- packet{due: time.Now().Add(p.oneWay)}
				return
			}
			packets <- p.send(from, buffer[:n])
		}
	}()
	return packets
}

func (p *DelayProxy) write(conn net.Conn, to *linkEnd, packets <-chan packet) {
	for next := range packets {
		p.deliver(next, to)
		_, _ = conn.Write(next.data) // the other direction sees a broken connection, and ends it
	}
	_ = conn.(*net.TCPConn).CloseWrite()
}

func (p *DelayProxy) send(from *linkEnd, data []byte) packet {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return packet{data: data, due: time.Now().Add(p.oneWay), trips: from.trips + 1}
}

func (p *DelayProxy) deliver(next packet, to *linkEnd) {
	time.Sleep(time.Until(next.due))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	to.trips = max(to.trips, next.trips)
}
