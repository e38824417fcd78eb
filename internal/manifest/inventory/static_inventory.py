"""An inventory plugin that reads YAML and INI as Ansible does, and keeps the values of vault files out of the result.

It also makes the listing say what it would lose: the order of hosts, groups and keys, the types of keys, and the files
that were read.

It is the only plugin that state enables, so nothing is listed if it fails to load.
"""

import functools
import json
import os
import re

from ansible.cli import CLI
from ansible.errors import AnsibleError, AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.loader import inventory_loader

DOCUMENTATION = """
name: static_inventory
short_description: YAML and INI inventories, without the values of vault files
description: Lists each variable of a vault file as encrypted.
"""

# vault.go reads these keys.
ENCRYPTED = "__ansible_vault"
LOCKED = "__locked_vault"
OPAQUE = "__opaque_vault"

# groups.go reads this mark, and the keys that describe() gives.
TYPED_KEY = "__typed_key "


def is_vault(path):
    with open(path, "rb") as file:
        return file.read(14) == b"$ANSIBLE_VAULT"


@functools.lru_cache(maxsize=None)
def follows_usual_layout(path):
    """Whether the file is in one group's or host's folder, beside a plain file that refers to vault_ variables."""
    folder = os.path.dirname(path)
    if os.path.basename(folder) in ("group_vars", "host_vars"):
        return False
    for entry in os.scandir(folder):
        if entry.is_file() and not is_vault(entry.path):
            with open(entry.path, "rb") as file:
                if re.search(rb"(?m)^[^#\n]*\{\{[^}]*\bvault_", file.read()):
                    return True
    return False


class VaultMask:
    """Stands in for the loader's load_from_file."""

    def __init__(self, load):
        self.load = load
        self.names = set()  # of all variables so far; Ansible loads the weaker ones first
        self.locked = set()
        self.files = set()

    def __call__(self, file_name, *args, **kwargs):
        path = os.fsdecode(file_name)
        self.files.add(os.path.abspath(path))
        if os.path.isfile(path) and is_vault(path):
            return self.mask(path, *args, **kwargs)
        variables = self.load(file_name, *args, **kwargs)
        if isinstance(variables, dict):
            self.names.update(variables)
        return variables

    def mask(self, path, *args, **kwargs):
        if path not in self.locked:
            try:
                return {name: {ENCRYPTED: ""} for name in (self.load(path, *args, **kwargs) or {}).keys()}
            except Exception:  # its message may quote the decrypted text
                self.locked.add(path)
        shown = os.path.relpath(path)
        if follows_usual_layout(path):
            masked = {name: {LOCKED: shown} for name in self.names if str(name).startswith("vault_")}
            return {**masked, LOCKED: shown}
        # The file claims every name, and Ansible's own precedence leaves those that it can't override.
        return {**{name: {LOCKED: shown} for name in self.names}, LOCKED: shown, OPAQUE: shown}


def describe(inventory, loader):
    return {
        "written_hosts": list(inventory.hosts),
        "written_groups": {
            name: {"hosts": [h.name for h in group.hosts], "children": [g.name for g in group.child_groups]}
            for name, group in inventory.groups.items()
        },
        "read_files": sorted(loader.load_from_file.files),
        "vars_folders": [os.path.abspath(loader.get_basedir())],
    }


def with_marked_keys(value):
    if isinstance(value, dict):
        return {marked(key): with_marked_keys(member) for key, member in value.items()}
    if isinstance(value, list):
        return [with_marked_keys(item) for item in value]
    return value


def marked(key):
    return TYPED_KEY + json.dumps(key) if key is None or isinstance(key, (int, float)) else key


def extend_listing(inventory, loader):
    """Wraps the dump of the running command, whose module has no fixed name."""
    command = next(c for c in CLI.__subclasses__() if c.__name__ == "InventoryCLI")
    dump, dumps = command.dump, json.dumps

    def dump_in_order(listing):
        listing["_meta"].update(describe(inventory, loader))
        json.dumps = lambda *args, **options: dumps(*args, **{**options, "sort_keys": False})
        return dump(with_marked_keys(listing))

    command.dump = staticmethod(dump_in_order)


class InventoryModule(BaseInventoryPlugin):
    NAME = "static_inventory"

    def parse(self, inventory, loader, path, cache=True):
        if is_vault(path):
            raise AnsibleParserError("it is encrypted")  # ansible.go looks for these words
        if not isinstance(loader.load_from_file, VaultMask):
            loader.load_from_file = VaultMask(loader.load_from_file)
            extend_listing(inventory, loader)
        loader.load_from_file.files.add(os.path.abspath(path))
        self.delegate(inventory, loader, path)
        for entity in [*inventory.groups.values(), *inventory.hosts.values()]:
            loader.load_from_file.names.update(entity.vars)

    def delegate(self, inventory, loader, path):
        failures = []
        for name in ("yaml", "ini"):
            plugin = inventory_loader.get(name)
            try:
                if plugin.verify_file(path):
                    return plugin.parse(inventory, loader, path)
            except AnsibleError as failure:
                failures.append("as %s: %s" % (name, failure))
        raise AnsibleParserError("; ".join(failures))
