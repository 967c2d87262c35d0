package preview

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/scenario/gateway"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// gatewayPort is a loopback port that leads to a Gateway: to its port 443 for TLS, and to 80 for anything else.
// It looks for the Gateway on each connection, so it follows one that is added later or restarts.
type gatewayPort struct {
	*net.TCPListener
	// name is empty for the first Gateway.
	name string
}

func openGatewayPort(port int, name string) (*gatewayPort, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, config.Usagef("the Gateway cannot have its port; give another --gateway-port, or none for a free one: %w", err)
	}
	return &gatewayPort{listener, name}, nil
}

func (g *gatewayPort) port() int { return g.Addr().(*net.TCPAddr).Port }

func (g *gatewayPort) serve(ctx context.Context, client *kube.Client) {
	context.AfterFunc(ctx, func() { _ = g.Close() })
	for ctx.Err() == nil {
		if conn, err := g.AcceptTCP(); err == nil {
			go g.relay(ctx, client, conn)
		} else {
			time.Sleep(100 * time.Millisecond) // Connections that end give their descriptors back.
		}
	}
}

// relay drops the errors of copying: either side sees them as a closed connection.
func (g *gatewayPort) relay(ctx context.Context, client *kube.Client, visitor *net.TCPConn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = visitor.Close() })
	request := bufio.NewReader(visitor)
	first, err := request.Peek(1)
	if err != nil {
		return
	}
	secure := first[0] == tlsHandshake
	proxy, err := g.dial(ctx, client, secure)
	if err != nil {
		if !secure {
			_, _ = fmt.Fprintf(visitor, "HTTP/1.1 502 Bad Gateway\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\nbringup: %s\n", err)
		}
		return
	}
	defer func() { _ = proxy.Close() }()
	go func() {
		if _, err := io.Copy(proxy, request); err != nil {
			cancel()
		}
		_ = proxy.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(visitor, proxy)
}

func (g *gatewayPort) dial(ctx context.Context, client *kube.Client, secure bool) (net.Conn, error) {
	ports, err := gateway.Ports(ctx, client)
	if err != nil {
		return nil, err
	}
	port, err := choosePort(ports, g.name, secure)
	if err != nil {
		return nil, err
	}
	address, err := port.Forward(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("the Gateway %s %w", port.Gateway, err)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// choosePort falls back on a port such as 8443 or 8080, and then on the only kind that the Gateway has.
func choosePort(ports []gateway.Port, name string, secure bool) (gateway.Port, error) {
	i := slices.IndexFunc(ports, func(p gateway.Port) bool { return name == "" || p.Gateway == name || path.Base(p.Gateway) == name })
	switch {
	case i < 0 && name != "":
		return gateway.Port{}, fmt.Errorf("the cluster has no Service of a Gateway %s", name)
	case i < 0:
		return gateway.Port{}, errors.New("the cluster has no Service of a Gateway")
	}
	usual := int32(80)
	if secure {
		usual = 443
	}
	for _, fits := range []func(number int32) bool{
		func(number int32) bool { return number == usual },
		func(number int32) bool { return (number%1000 == 443) == secure },
	} {
		if j := slices.IndexFunc(ports, func(p gateway.Port) bool { return p.Gateway == ports[i].Gateway && fits(p.Number) }); j >= 0 {
			return ports[j], nil
		}
	}
	return ports[i], nil
}
