shop_workers: "{{ ansible_facts.processor_vcpus * 2 }}"
shop_home: "{{ playbook_dir }}/shop/{{ inventory_hostname }}"
