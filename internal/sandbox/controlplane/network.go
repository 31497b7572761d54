package controlplane

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"
)

// claimPort is held open on a network's first address to mark the network as taken.
const claimPort = 21250

// Network is a /16 of loopback addresses that no other sandbox on this machine
// uses. Linux routes all of 127/8 to the loopback device with no set-up, so each
// pod can have an address, and so its usual ports, to itself.
type Network struct {
	second byte
	claim  net.Listener
	issued atomic.Uint32
}

// ClaimNetwork reserves a free network until Release, or until this process ends.
func ClaimNetwork() (*Network, error) {
	var err error
	for _, i := range rand.Perm(254) {
		n := &Network{second: byte(i + 1)}
		if n.claim, err = net.Listen("tcp", netip.AddrPortFrom(n.first(), claimPort).String()); err == nil {
			return n, nil
		}
	}
	return nil, fmt.Errorf("find a free loopback network: %w", err)
}

// Release gives the network up.
func (n *Network) Release() { _ = n.claim.Close() }

// NextIP returns an address for a node or a pod. Addresses repeat after some 65,000.
func (n *Network) NextIP() string {
	const reserved, size = 2, 1<<16 - 3
	host := reserved + (n.issued.Add(1)-1)%size
	return netip.AddrFrom4([4]byte{127, n.second, byte(host >> 8), byte(host)}).String()
}

// first is the control plane's address.
func (n *Network) first() netip.Addr { return netip.AddrFrom4([4]byte{127, n.second, 0, 1}) }

// freePorts returns distinct unused ports on the control plane's address.
func (n *Network) freePorts(count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: n.first().AsSlice()})
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer func() { _ = listener.Close() }() // only at the end, or a port could come up twice
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
