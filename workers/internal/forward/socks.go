package forward

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
)

// From RFC 1928 and RFC 1929.
const (
	socksVersion = 5
	loginVersion = 1

	methodNone     = 0
	methodPassword = 2
	methodRefused  = 0xff

	commandConnect = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4

	replyOK          = 0
	replyNotAllowed  = 2
	replyUnreachable = 4
	replyBadCommand  = 7
	replyBadAddress  = 8
)

var errSocks = errors.New("not a SOCKS5 request that is served")

// fields reads a message piece by piece. After an error every piece is zeros.
type fields struct {
	from io.Reader
	err  error
}

func (f *fields) next(n int) []byte {
	piece := make([]byte, n)
	if f.err == nil {
		_, f.err = io.ReadFull(f.from, piece)
	}
	return piece
}

func (f *fields) counted() []byte { return f.next(int(f.next(1)[0])) }

// readSocks takes a client through its greeting, and returns the HOST:PORT that it wants.
func readSocks(client io.ReadWriter, admits func(password string) bool) (string, error) {
	in := &fields{from: client}
	in.next(1)
	switch methods := in.counted(); {
	case slices.Contains(methods, methodNone) && admits(""):
		_, _ = client.Write([]byte{socksVersion, methodNone})
	case slices.Contains(methods, methodPassword):
		_, _ = client.Write([]byte{socksVersion, methodPassword})
		in.next(1)
		in.counted()
		if !admits(string(in.counted())) {
			_, _ = client.Write([]byte{loginVersion, 1})
			return "", errSocks
		}
		_, _ = client.Write([]byte{loginVersion, 0})
	default:
		_, _ = client.Write([]byte{socksVersion, methodRefused})
		return "", errSocks
	}

	head := in.next(4)
	var host string
	switch head[3] {
	case addressIPv4:
		host = net.IP(in.next(net.IPv4len)).String()
	case addressIPv6:
		host = net.IP(in.next(net.IPv6len)).String()
	case addressName:
		host = string(in.counted())
	default:
		answerSocks(client, replyBadAddress)
		return "", errSocks
	}
	port := binary.BigEndian.Uint16(in.next(2))
	if head[0] != socksVersion || head[1] != commandConnect {
		answerSocks(client, replyBadCommand)
		return "", errSocks
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port))), in.err
}

func socksCode(err error) byte {
	if err == nil {
		return replyOK
	} else if statusOf(err) == http.StatusForbidden {
		return replyNotAllowed
	}
	return replyUnreachable
}

func answerSocks(client io.Writer, code byte) {
	_, _ = client.Write([]byte{socksVersion, code, 0, addressIPv4, 0, 0, 0, 0, 0, 0})
}
