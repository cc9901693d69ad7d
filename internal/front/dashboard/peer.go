package dashboard

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// peerIs reports whether the other end of a connection is a socket of the user, on this machine.
func peerIs(user int, conn net.Conn) bool {
	client, server := conn.RemoteAddr().(*net.TCPAddr).AddrPort(), conn.LocalAddr().(*net.TCPAddr).AddrPort()
	if !client.Addr().IsLoopback() && client.Addr() != server.Addr() {
		return false
	}
	for range 3 { // the kernel may skip a row while sockets come and go
		if client.Addr().Unmap().Is4() {
			if owner, found := socketOwner("/proc/net/tcp", spell(client, 4), spell(server, 4)); found {
				return owner == user
			}
		}
		if owner, found := socketOwner("/proc/net/tcp6", spell(client, 16), spell(server, 16)); found {
			return owner == user
		}
	}
	return false
}

// spell writes an address as the kernel's table for addresses of that many bytes does.
func spell(address netip.AddrPort, size int) string {
	bytes := address.Addr().As16()
	var text strings.Builder
	for word := range slices.Chunk(bytes[len(bytes)-size:], 4) {
		fmt.Fprintf(&text, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", &text, address.Port())
}

// socketOwner looks for the socket with these two ends in one of the kernel's tables.
func socketOwner(table, local, remote string) (user int, found bool) {
	file, err := os.Open(table)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }() // it was only read
	const localColumn, remoteColumn, userColumn, inodeColumn = 1, 2, 7, 9
	for rows := bufio.NewScanner(file); rows.Scan(); {
		row := strings.Fields(rows.Text())
		// A socket that its process has closed has no inode, and is listed as root's.
		if len(row) > inodeColumn && row[localColumn] == local && row[remoteColumn] == remote && row[inodeColumn] != "0" {
			user, err := strconv.Atoi(row[userColumn])
			return user, err == nil
		}
	}
	return 0, false
}
