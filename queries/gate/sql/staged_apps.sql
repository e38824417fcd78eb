-- The names of the apps, and those that apps of several stages may share.
SELECT name FROM application
UNION ALL
SELECT iif(label.key IN ('app', 'app.kubernetes.io/name'), label.value,
           trim(replace('-' || name || '-', '-' || label.value || '-', '-'), '-'))
FROM application, json_each(labels) label
