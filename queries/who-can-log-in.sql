-- Each way into an account that has a shell and hasn't expired: a key, or a password.
-- A locked password doesn't stop a key. It doesn't know which of these sshd allows.
-- param user (text, optional): Only this account.
-- param machine (machine, optional): Only this machine, or those that match a glob.
WITH way AS (
  SELECT machine, user, 'key' AS how, type, fingerprint, comment FROM authorized_keys
  UNION ALL
  SELECT machine, name, iif(locked IS NULL, 'password, unless it is locked', 'password'), NULL, NULL, NULL
  FROM users
  WHERE locked IS NOT 1
),
closed AS MATERIALIZED (
  SELECT machine, name FROM users
  WHERE (expired OR shell GLOB '*/nologin' OR shell GLOB '*/false') AND (:machine IS NULL OR machine GLOB :machine)
)
SELECT * FROM way
WHERE (machine, user) NOT IN closed AND (:user IS NULL OR user = :user) AND (:machine IS NULL OR machine GLOB :machine)
ORDER BY machine, user, how, fingerprint
