-- What listens on more than loopback.
-- It knows nothing of firewalls, nor of ports that are forwarded without a socket.
-- param machine (machine, optional): Only this machine, or those that match a glob.
SELECT machine, protocol, address, port, process, user
FROM listeners
WHERE address NOT GLOB '127.*' AND address <> '::1' AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY machine, port, protocol, address
