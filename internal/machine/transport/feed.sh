print_feed() { tr -d '#' <&6 | base64 -d; }
