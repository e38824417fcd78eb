package fact

import (
	"crypto/sha256"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"net"
	"time"
)

// signedCertificate has only what a row needs, since crypto/x509 also refuses serials and keys that openssl accepts.
type signedCertificate struct {
	Raw  asn1.RawContent
	Body struct {
		Version           int `asn1:"optional,explicit,tag:0"`
		Serial, Algorithm asn1.RawValue
		Issuer            pkix.RDNSequence
		Validity          struct{ NotBefore, NotAfter time.Time }
		Subject           pkix.RDNSequence
		Key               asn1.RawValue
		IssuerID          asn1.BitString   `asn1:"optional,tag:1"`
		SubjectID         asn1.BitString   `asn1:"optional,tag:2"`
		Extensions        []pkix.Extension `asn1:"optional,explicit,tag:3"`
	}
}

func readCertificate(encoded string) (certificate, error) {
	der, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return certificate{}, err
	}
	var parsed signedCertificate
	if _, err := asn1.Unmarshal(der, &parsed); err != nil { // a trusted certificate has its uses after it
		return certificate{}, err
	}
	sum := sha256.Sum256(parsed.Raw)
	return certificate{
		Fingerprint: hex.EncodeToString(sum[:]),
		Issuer:      distinguishedName(parsed.Body.Issuer),
		Names:       alternativeNames(parsed.Body.Extensions),
		NotAfter:    timeText(parsed.Body.Validity.NotAfter),
		Subject:     distinguishedName(parsed.Body.Subject),
	}, nil
}

func distinguishedName(sequence pkix.RDNSequence) string {
	var name pkix.Name
	name.FillFromRDNSequence(&sequence)
	return asText(name.String())
}

// alternativeNames has the DNS names, and then the addresses.
func alternativeNames(extensions []pkix.Extension) []string {
	const dnsTag, addressTag = 2, 7
	var entries []asn1.RawValue
	for _, extension := range extensions {
		if extension.Id.Equal(asn1.ObjectIdentifier{2, 5, 29, 17}) {
			_, _ = asn1.Unmarshal(extension.Value, &entries) // it expires all the same
		}
	}
	names := []string{}
	var addresses []string
	for _, entry := range entries {
		switch entry.Tag {
		case dnsTag:
			names = append(names, asText(string(entry.Bytes)))
		case addressTag:
			addresses = append(addresses, net.IP(entry.Bytes).String())
		}
	}
	return append(names, addresses...)
}
