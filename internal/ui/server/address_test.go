package server

import "testing"

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	for listen, isLoopback := range map[string]bool{
		"127.0.0.1:7878": true, "[::1]:7878": true, "localhost:7878": true,
		"": false, ":7878": false, "0.0.0.0:7878": false, "[::]:7878": false, "192.0.2.1:7878": false,
	} {
		if _, err := (Config{Listen: listen}).address(); (err == nil) != isLoopback {
			t.Errorf("plain HTTP on %q: %v", listen, err)
		}
		for _, config := range []Config{{Listen: listen, BehindProxy: true}, {Listen: listen, TLSCert: "cert"}} {
			if _, err := config.address(); err != nil {
				t.Errorf("%+v: %v", config, err)
			}
		}
	}
}
