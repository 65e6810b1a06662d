"""The generic views of Django, REST Framework and their add-ons, and the actions that each carries out."""

from analyzer.libraries.orm.core.reading import last_name

_ALL = "list retrieve create update destroy"
_ACTIONS = {
    "ModelViewSet": _ALL,
    "ReadOnlyModelViewSet": "list retrieve",
    **dict.fromkeys(("ListView", "BaseListView", "FilterView", "SingleTableView", "ArchiveIndexView"), "list"),
    **{f"{span}ArchiveView": "list" for span in ("Year", "Month", "Week", "Day", "Today")},
    **dict.fromkeys(("DetailView", "BaseDetailView", "DateDetailView"), "retrieve"),
    **dict.fromkeys(("CreateView", "BaseCreateView", "CreateWithInlinesView", "BSModalCreateView"), "create"),
    **dict.fromkeys(("UpdateView", "BaseUpdateView", "UpdateWithInlinesView", "BSModalUpdateView"), "update"),
    **dict.fromkeys(("DeleteView", "BaseDeleteView", "DeletionMixin", "BSModalDeleteView"), "destroy"),
    "ModelFormSetView": "list update",
    "SnippetViewSet": _ALL,
    "IndexView": "list",
    "EditView": "update",
}
_AUTH_FORMS = {
    "LoginView": "AuthenticationForm",
    "PasswordChangeView": "PasswordChangeForm",
    "PasswordResetView": "PasswordResetForm",
    "PasswordResetConfirmView": "SetPasswordForm",
}
_PACKAGES = (
    "django.views.",
    "django.contrib.auth.views.",
    "rest_framework.",
    "django_filters.",
    "django_tables2.",
    "vanilla.",
    "extra_views.",
    "formtools.",
    "bootstrap_modal_forms.",
    "rest_framework_",
    "wagtail.admin.views.generic.",
    "wagtail.snippets.views.",
)


_GENERIC = ("ReadOnlyModelViewSet", "ModelViewSet", "ListView", "DetailView", "CreateView", "UpdateView", "DeleteView")
"""Another package's class whose name ends in one of these is taken to be built on that view."""


def is_view_name(dotted: str) -> bool:
    if not dotted.startswith(_PACKAGES):
        return dotted.endswith(_GENERIC)
    return dotted.endswith(("View", "ViewSet", "ModelMixin", "ObjectMixin", "FormMixin", "DeletionMixin", "TableMixin"))


def default_form(dotted: str) -> str:
    """The form that one of Django's views for signing in and for passwords uses."""
    form = _AUTH_FORMS.get(last_name(dotted)) if dotted.startswith("django.contrib.auth.views.") else None
    return f"django.contrib.auth.forms.{form}" if form else ""


def actions_of(dotted: str) -> list[str]:
    """What one of the frameworks' classes does, by REST Framework's names for it."""
    name = last_name(dotted)
    if name.endswith(("APIView", "ModelMixin")):
        return [action for action in _ALL.split() if action.title() in name]
    generic = next((each for each in _GENERIC if name.endswith(each)), "")
    return (_ACTIONS.get(name) or _ACTIONS.get(generic, "")).split()
