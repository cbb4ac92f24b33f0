"""Which paths are likely to hold a key or a password. Only names are looked at."""

import re
from collections.abc import Sequence
from pathlib import PurePath

_SECRET = re.compile(
    r"""
      /\.(ssh|gnupg|aws|azure|kube|password-store|secrets?)(/|\Z)
    | /\.config/(gh|gcloud|rclone|mimo-tui)(/|\Z)
    | /\.git/(.*/)?config\Z
    | /\.docker/config\.json\Z
    | \A/proc/\d+/
    | \A/run/secrets/
    | \A/etc/g?shadow
    | /(
          \.env([._~-][^/]*)?(?<!\.example)(?<!\.sample)(?<!\.template)(?<!\.dist)
        | \.(envrc|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|my\.cnf|dev\.vars|\w+_history)
        | id_(rsa|dsa|ecdsa|ed25519)[^/]*(?<!\.pub)
        | \.?(credentials|secrets?|auth|service[-_]account)\.(json|ya?ml|toml|ini|txt)
        | credentials
        | [^/]*\.(env|pem|key|p12|pfx|jks|keystore|kdbx|ppk|tfvars|tfstate)
      )\Z
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_secret(path: PurePath | str, private: Sequence[PurePath | str] = ()) -> bool:
    """Whether an absolute path is named like a secret, or lies in one of the `private` folders.

    Letter case is ignored, as some file systems do.
    """
    name = str(path)
    return bool(_SECRET.search(name)) or any(f"{name}/".lower().startswith(f"{folder}/".lower()) for folder in private)
