package mirror

import (
	"net"
	"sync"
	"time"
)

// The link of a slow mirror: 100 Mbit/s, which all connections share, and a round trip of 40 ms.
const (
	bytesPerSecond = 100e6 / 8
	roundTrip      = 40 * time.Millisecond
)

// Slow puts that link in front of a listener.
func Slow(listener net.Listener) net.Listener { return &link{Listener: listener} }

type link struct {
	net.Listener
	mu sync.Mutex
	// free is when all that has been written will have been sent.
	free time.Time
}

func (l *link) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	// The handshake takes one round trip, and each answer another.
	return &slowConn{Conn: conn, link: l, trips: 1}, err
}

// send waits until the link has had the time for some bytes. A sleep that was a little long is made up for.
func (l *link) send(size int) {
	l.mu.Lock()
	if earliest := time.Now().Add(-10 * time.Millisecond); l.free.Before(earliest) {
		l.free = earliest
	}
	l.free = l.free.Add(time.Duration(float64(size) / bytesPerSecond * float64(time.Second)))
	until := l.free
	l.mu.Unlock()
	time.Sleep(time.Until(until))
}

type slowConn struct {
	net.Conn
	link  *link
	trips time.Duration
}

func (c *slowConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if n > 0 {
		time.Sleep((c.trips + 1) * roundTrip)
		c.trips = 0
	}
	return n, err
}

func (c *slowConn) Write(data []byte) (int, error) {
	c.link.send(len(data))
	return c.Conn.Write(data)
}
