package inventory

import (
	"errors"
	"fmt"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

// These are keys of a listing. All but the first two come from static_inventory.py alone.
const (
	// UnsafeKey wraps a value that Ansible never takes for a template.
	UnsafeKey = "__ansible_unsafe"

	// EncryptedKey wraps an inline !vault value, or stands for a value of a vault file.
	EncryptedKey = "__ansible_vault"

	// lockedKey names a vault file that can't be opened. Among a host's variables it says that there may be more;
	// in place of a value, that the file may override it.
	lockedKey = "__locked_vault"

	// opaqueKey names a locked file outside the usual layout, which may also say how to reach the host.
	opaqueKey = "__opaque_vault"
)

// IsWrapperKey reports whether a mapping with this key stands for another value.
func IsWrapperKey(key string) bool {
	return key == UnsafeKey || key == EncryptedKey || key == lockedKey
}

// IsVaultNote reports whether a key among a host's variables is none of them.
func IsVaultNote(key string) bool { return key == lockedKey || key == opaqueKey }

// VaultError says why the mapping with these entries has no usable value, if it stands for one of a vault.
func VaultError(wrapper []yamldoc.Entry) error {
	if _, ok := yamldoc.Find(wrapper, EncryptedKey); ok {
		return errors.New("it is encrypted: use a secret")
	}
	if file, ok := yamldoc.Find(wrapper, lockedKey); ok {
		return lockedError(vaultFile(file))
	}
	return nil
}

// vaultFile is the name in a note of static_inventory.py, which newer versions of Ansible wrap as unsafe.
func vaultFile(note yamldoc.Entry) string {
	if note.IsMapping() && len(note.Node.Content) == 2 {
		return note.Node.Content[1].Value
	}
	return note.Node.Value
}

func lockedError(file string) error {
	return fmt.Errorf("it may be encrypted in %s, which can't be opened: "+
		"give Ansible the vault's password, or use a secret", file)
}

// Locked says why a variable that the host seems to lack may be set after all. It is nil if all are known.
func (h *Host) Locked() error {
	if h.lockedVault == "" {
		return nil
	}
	return lockedError(h.lockedVault)
}

// MayOverride reports whether a vault that can't be opened may beat a default of this name. In the usual layout a
// vault has only names that start with vault_.
func (h *Host) MayOverride(name string) bool {
	return h.opaqueVault != "" || h.lockedVault != "" && strings.HasPrefix(name, "vault_")
}

// noteVaults reads what a host's variables say of its vaults.
func (inv *Inventory) noteVaults(h *Host, variables yamldoc.Value) {
	if !variables.IsMapping() {
		return
	}
	for _, e := range inv.doc.Entries(variables) {
		switch {
		case e.Key == lockedKey:
			h.lockedVault = vaultFile(e)
			h.hasVault = true
		case e.Key == opaqueKey:
			h.opaqueVault = vaultFile(e)
		case e.IsMapping() && VaultError(inv.doc.Entries(e.Value)) != nil:
			h.hasVault = true
		}
	}
}

// HidesLogin reports whether the host's "addr" or "user" is in a vault, or may be.
func (h *Host) HidesLogin(field string) bool {
	names, ok := loginVariables[field]
	if !ok {
		return false
	}
	v, isSet := lastOf(h.own, names...)
	if !isSet {
		return h.opaqueVault != ""
	}
	return v.flaw != "" && h.hasVault
}
