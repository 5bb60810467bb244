"""What an address and a port say about a connection."""

from ipaddress import ip_address

from agentgraph_lab.analysis.incidents.log import split_endpoint

DESKTOP, FIRST_RPC_PORT = 3389, 49152
WINRM, SHARES = (5985, 5986), (135, 139, 445)
CALL_PORTS = (22, DESKTOP, *WINRM, *SHARES)
# Names, time, logons and the directory, which every host uses.
INFRASTRUCTURE = (53, 67, 88, 123, 137, 138, 389, 464, 636, 3268, 3269, 9389)


def is_call(port: int) -> bool:
    """Whether a process can be started through it."""
    return port in CALL_PORTS or port >= FIRST_RPC_PORT


def is_routable(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    return not (ip.is_loopback or ip.is_multicast or ip.is_link_local or ip.is_unspecified)


def is_inside(address: str) -> bool:
    return is_routable(address) and ip_address(address).is_private


def is_domain_traffic(endpoint: str) -> bool:
    address, port = split_endpoint(endpoint)
    return port in INFRASTRUCTURE or is_call(port) or not is_routable(address)
