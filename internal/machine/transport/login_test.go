package transport

import "testing"

func TestTheCauseOfARefusedLogin(t *testing.T) {
	const closed = "Connection closed by 192.0.2.1 port 22\r\n"
	const banner = "All use of sudo is logged.\r\n"
	for want, login := range map[string]refusedLogin{
		"authentication: Your account has expired; please contact your system administrator.": {
			stderr: "Your account has expired; please contact your system administrator.\r\n" + closed,
		},
		"authentication: This account is currently not available.": {
			stdout: "This account is currently not available.\n", sudo: true, gotIn: true, code: 1,
		},
		"authentication: the account's shell ran no command, and ended with exit 1: Konto gesperrt": {
			stdout: "Konto gesperrt\n", gotIn: true, code: 1,
		},
		"authentication: the account's shell ran no command, and ended with exit 1": {gotIn: true, code: 1},
		"unreachable: Connection closed by 192.0.2.1 port 22": {
			stderr: banner + closed, sudo: true,
		},
		"sudo: a password is required": {
			stderr: banner + "sudo: a password is required\n", sudo: true, gotIn: true, code: 1,
		},
		"unreachable: no shell answered": {stderr: "Warning: Permanently added 'web' to the list of known hosts.\r\n"},
	} {
		if got := login.failure().Error(); got != want {
			t.Errorf(" got: %s\nwant: %s", got, want)
		}
	}
}
