package sandbox

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// answerNames answers each DNS query at once, so that a container that looks outside does not wait.
func answerNames(conn net.PacketConn) {
	buffer := make([]byte, 4096)
	for {
		size, client, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(buffer[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		if packed, err := answer(query).Pack(); err == nil {
			_, _ = conn.WriteTo(packed, client) // the client asks again
		}
	}
}

// answer knows only names that spell an address, such as 203-0-113-7.lab.test.
func answer(query dnsmessage.Message) *dnsmessage.Message {
	question := query.Questions[0]
	reply := &dnsmessage.Message{Header: query.Header, Questions: query.Questions}
	reply.Response, reply.RecursionAvailable = true, true
	spelt, inLab := strings.CutSuffix(question.Name.String(), ".lab.test.")
	switch address, _ := netip.ParseAddr(strings.ReplaceAll(spelt, "-", ".")); {
	case !inLab || !address.Is4():
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}
