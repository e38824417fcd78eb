# What should be true. `state plan --refresh` checks it and changes nothing.

params:
  most_full: 98

# A resource without a machine is on localhost. Others are reached with your own ssh config:
#
# machines:
#   web1: {addr: web1.example.com, user: deploy, sudo: true, roles: [web]}
#
# Argo CD's Applications are read through your kubeconfig:
#
# clusters:
#   prod: {context: prod-eu}

resources:
  hosts-file:
    type: file
    path: /etc/hosts

  # A task with a check and no command is an assertion. Exit 0 is a pass.
  disk-space:
    type: task
    completion_check: |
      set -- $(df -P . | tail -n 1)
      echo "the disk is $5 full"
      [ "${5%\%}" -le {{params.most_full}} ]

  # Take the # off these lines, and `state apply` writes the file beside this manifest.
  #
  # greeting:
  #   type: file
  #   path: hello.txt
  #   content: "hello from {{machine.name}}\n"
  #   mode: "0644"
  #   depends_on: [disk-space]
