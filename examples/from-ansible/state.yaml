name: shop
inventory: inventory.ini
params_from: [roles/shop/defaults/main.yml]
params:
  playbook_dir: .

resources:
  shop:
    type: composite
    machine: role:web
    resources:
      folder:
        type: file
        path: "{{params.shop_home}}/{{item}}"
        state: directory
        mode: "0755"
        for_each: [conf, data]

      config:
        type: file
        path: "{{params.shop_home}}/conf/shop.conf"
        template: roles/shop/templates/shop.conf.j2
        mode: "0640"
        depends_on: [folder]

      database:
        type: task
        completion_check: test -e {{params.shop_home}}/data/shop.db
        command: touch {{params.shop_home}}/data/shop.db
        depends_on: [folder]

      reload:
        type: task
        command: echo reloaded >> {{params.shop_home}}/reloads.log
        triggers: [config]
