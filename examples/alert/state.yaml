# A check, a task that breaks what it watches, and a receiver that keeps its last message in out/.
name: alert

notify:
  - command: cat >out/alert.json

resources:
  healthy:
    type: task
    completion_check: test ! -e out/locked || { echo the orders table is locked; exit 1; }
  migrate:
    type: task
    manual: true
    command: mkdir -p out && touch out/locked
