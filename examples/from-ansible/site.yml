- hosts: web
  roles: [shop]
