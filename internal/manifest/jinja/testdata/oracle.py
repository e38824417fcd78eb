"""Renders templates as Ansible's template module does.

Reads a JSON list of {"text", "values", "folder"}, of which values is a list of YAML files. Prints a JSON list with the
text of each, or null where it fails.
"""
import functools
import json
import sys

from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar, trust_as_template

init_plugin_loader()
loader = DataLoader()


@functools.cache
def templar_for(folder, *files):
    variables = {}
    for file in files:
        variables.update(loader.load_from_file(file, trusted_as_template=True) or {})
    return Templar(loader=loader, variables=variables).copy_with_new_env(searchpath=[folder])


def render(case):
    try:
        result = templar_for(case['folder'], *case['values']).template(
            trust_as_template(case['text']), escape_backslashes=False)
    except Exception:
        return None
    return '' if result is None else str(result)


json.dump([render(case) for case in json.load(sys.stdin)], sys.stdout)
