package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
)

// arrivals is a listener for connections that were accepted elsewhere.
type arrivals struct {
	lifetime context.Context
	conns    chan net.Conn
}

func (a *arrivals) add(conn net.Conn) {
	select {
	case a.conns <- conn:
	case <-a.lifetime.Done():
		_ = conn.Close()
	}
}

func (a *arrivals) Accept() (net.Conn, error) {
	select {
	case conn := <-a.conns:
		return conn, nil
	case <-a.lifetime.Done():
		return nil, net.ErrClosed
	}
}

func (*arrivals) Close() error   { return nil }
func (*arrivals) Addr() net.Addr { return &net.TCPAddr{} }

// tunnel is a connection of which a part has been read ahead.
type tunnel struct {
	net.Conn
	ahead *bufio.Reader
	// host is what CONNECT asked for. It is empty for a connection to the proxy itself.
	host string
}

func (t *tunnel) Read(data []byte) (int, error) { return t.ahead.Read(data) }

type tunnelKey struct{}

func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	if secure, is := conn.(*tls.Conn); is {
		return context.WithValue(ctx, tunnelKey{}, secure.NetConn())
	}
	return ctx
}

// tunnelOf returns what lies beneath a request's TLS, or nil if it has none.
func tunnelOf(ctx context.Context) *tunnel {
	through, _ := ctx.Value(tunnelKey{}).(*tunnel)
	return through
}

// Accept serves a connection. It blocks until the client has said something.
func (p *Proxy) Accept(conn net.Conn) {
	const tlsHandshake = 22
	through := &tunnel{Conn: conn, ahead: bufio.NewReader(conn)}
	switch first, err := through.ahead.Peek(1); {
	case err != nil:
		_ = conn.Close()
	case first[0] == tlsHandshake:
		p.terminate(through)
	default:
		p.arrivals.add(through)
	}
}

// ListenOnLoopback is for a Flux that runs on this machine.
func (p *Proxy) ListenOnLoopback() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	context.AfterFunc(p.lifetime, func() { _ = listener.Close() })
	p.SetAddress(listener.Addr().String())
	go func() {
		for p.lifetime.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				go p.Accept(conn)
			}
		}
	}()
	return nil
}

// connect dials nothing. It answers for the host itself, so as to see each request.
func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // If this fails, so does the handshake.
	p.terminate(&tunnel{Conn: conn, ahead: bufio.NewReader(conn), host: cmp.Or(r.URL.Host, Domain)})
}

func (p *Proxy) terminate(through *tunnel) {
	host, _, _ := net.SplitHostPort(cmp.Or(through.host, p.address))
	p.arrivals.add(tls.Server(through, &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.authority.certificate(host) },
	}))
}
