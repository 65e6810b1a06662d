"""The forms and serializers that Django and account packages provide for the user model."""

from analyzer.libraries.orm.core.reading import last_name

_PACKAGES = ("django.contrib.auth.forms.", "rest_framework.authtoken.", "dj_rest_auth.", "rest_auth.", "djoser.")
_NAMES = {
    "INSERT": "UserCreationForm BaseUserCreationForm AdminUserCreationForm RegisterSerializer UserCreateSerializer",
    "UPDATE": "UserChangeForm SetPasswordForm PasswordChangeForm AdminPasswordChangeForm UserDetailsSerializer "
    "PasswordChangeSerializer PasswordResetConfirmSerializer",
    "SELECT": "AuthenticationForm PasswordResetForm LoginSerializer PasswordResetSerializer AuthTokenSerializer",
}
_OPERATIONS = {name: operation for operation, names in _NAMES.items() for name in names.split()}


def user_form(dotted: str) -> str:
    """What one of them does to the user's row. Empty for any other class."""
    return _OPERATIONS.get(last_name(dotted), "") if dotted.startswith(_PACKAGES) else ""
