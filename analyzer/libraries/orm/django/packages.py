"""What the functions and base classes of widely used Django applications do to the database."""

from dataclasses import dataclass

from analyzer.libraries.orm.django.contrib import PAGE, USER_SETTING

OWN = "own"
"""The tables of the model whose method it is."""
TREE = "tree"
"""The model that holds a tree's structure: the topmost parent of the model whose method it is."""
CHILDREN = "children"
"""The page types that the calling page allows below itself."""
PARTS = "parts"
"""The models with a `ParentalKey` to it."""
TRANSLATIONS = "translations"
RENDITIONS = "renditions"
HITS = "daily_hits"
"""The targets of its relations of these names."""


@dataclass(frozen=True)
class Does:
    """Each field lists models, by label or by one of the words above. A label's third part names a link table."""

    reads: str = ""
    inserts: str = ""
    updates: str = ""
    deletes: str = ""
    gives_row: str = ""
    gives_rows: str = ""
    """The model of the queryset that it returns."""
    may: str = ""


def _each(names: str, *does: Does, prefix: str = "") -> dict[str, tuple[Does, ...]]:
    return {prefix + name: does for name in names.split()}


_CACHED = "unless cached"
_REVISION, _LOCALE, _SITE = "wagtailcore.Revision", "wagtailcore.Locale", "wagtailcore.Site"
_LOG = Does(inserts="wagtailcore.PageLogEntry", may="audit log")
_ROOT_PATHS = Does(reads=f"{_SITE} {PAGE} {_LOCALE}", may=_CACHED)
_KEEPS_ORDER = Does(reads=TREE, may="keeps the rows in order")

_TREE = {
    **_each("get_ancestors get_children get_descendants get_family get_siblings get_leafnodes", Does(gives_rows=TREE)),
    **_each("get_root_nodes get_tree get_next_siblings get_prev_siblings", Does(gives_rows=TREE)),
    **_each("get_root get_parent get_first_child get_last_child get_first_root_node", Does(TREE, gives_row=TREE)),
    **_each("get_next_sibling get_prev_sibling get_previous_sibling", Does(TREE, gives_row=TREE)),
    **_each("get_first_sibling get_last_sibling get_last_root_node", Does(TREE, gives_row=TREE)),
    **_each("get_annotated_list dump_bulk find_problems", Does(TREE)),
    **_each("add_root add_child add_sibling insert_at load_bulk", Does(TREE, inserts=OWN, gives_row=OWN)),
    **_each("move move_to fix_tree", Does(TREE, updates=TREE)),
}
_TRANSLATABLE = {
    **_each("get_translations", Does(gives_rows=OWN)),
    **_each("get_translation get_translation_or_none", Does(OWN, gives_row=OWN)),
    **_each("has_translation", Does(OWN)),
}
_REVISED = {
    **_each("get_latest_revision", Does(_REVISION, gives_row=_REVISION, may="lazy load")),
    **_each("get_latest_revision_as_object", Does(_REVISION, gives_row=OWN, may="lazy load")),
    **_each("save_revision", Does(inserts=_REVISION, updates=TREE, gives_row=_REVISION)),
    **_each("publish unpublish", Does(updates=OWN)),
}
_CLUSTER = {
    **_each("to_json serializable_data", Does(PARTS)),
    **_each("save", Does(PARTS, updates=PARTS, may="rows that are stored with it")),
}
_INDEXED = Does("wagtailcore.ReferenceIndex", "wagtailcore.ReferenceIndex", may="index of references")
_VALID = Does(f"{PAGE} {_LOCALE}", may="validation")
_COMMENTS = Does("wagtailcore.Comment", may="its comments are stored with it")
_IN_WORKFLOW = "wagtailcore.WorkflowState wagtailcore.TaskState wagtailcore.Task"
_BY_GROUP = f"auth.Permission auth.Group {USER_SETTING}.groups"
_SEARCHED = "wagtailsearch.IndexEntry"
_SAVED = (
    _VALID,
    _INDEXED,
    _COMMENTS,
    Does(_SITE, may="if it is a site's root"),
    Does(inserts=_SEARCHED, may="with the database as search backend"),
)
_PAGE = {
    **_CLUSTER,
    **_TREE,
    **_TRANSLATABLE,
    **_REVISED,
    **_each("full_clean", _VALID),
    **_each("save", *_CLUSTER["save"], *_SAVED),
    **_each("add_root add_child add_sibling", *_TREE["add_child"], *_SAVED, _LOG),
    **_each("move", *_TREE["move"], *_SAVED, _LOG),
    **_each("to_json serializable_data", Does(PARTS), _COMMENTS),
    **_each("get_workflow", Does(f"{PAGE} wagtailcore.WorkflowPage", gives_row="wagtailcore.Workflow")),
    **_each("route_for_request find_for_request", Does(f"{PAGE} {_SITE}", may=_CACHED)),
    **_each("save_revision", *_REVISED["save_revision"], Does(PARTS), *_SAVED, _LOG),
    **_each("unpublish", Does(updates=f"{OWN} {_REVISION}"), *_SAVED, _LOG),
    **_each("publish", Does(updates=f"{OWN} {_REVISION}"), *_SAVED, _LOG),
    **_each("delete", Does(PAGE), _LOG),
    **_each(
        "copy create_alias copy_for_translation",
        Does(f"{OWN} {PARTS} wagtailcore.PageViewRestriction", f"{OWN} {PARTS}", gives_row=OWN),
        Does(_REVISION, _REVISION, may="except for an alias"),
        *_SAVED,
        _LOG,
    ),
    **_each("get_specific", Does(CHILDREN, gives_row=OWN)),
    **_each("get_url get_full_url get_url_parts relative_url get_sitemap_urls", _ROOT_PATHS),
    **_each("get_site", Does(_SITE, gives_row=_SITE)),
    **_each("route", Does(PAGE, may="unless the path ends at this page")),
    **_each("get_view_restrictions", Does(PAGE, gives_rows="wagtailcore.PageViewRestriction")),
    **_each("permissions_for_user", Does(f"wagtailcore.GroupPagePermission {PAGE} {_BY_GROUP}", may=_CACHED)),
}
_FORM_PAGE = {
    **_PAGE,
    **_each("process_form_submission", Does(inserts="wagtailforms.FormSubmission", may="by default")),
}
_MEDIA = _each(
    "is_editable_by_user",
    Does(f"wagtailcore.GroupCollectionPermission wagtailcore.Collection {_BY_GROUP}", may=_CACHED),
)
_IMAGE = {**_MEDIA, **_each("get_rendition get_renditions", Does(RENDITIONS, RENDITIONS, may=_CACHED))}
_SEARCH_TERM = {
    **_each("get", Does(OWN, OWN, gives_row=OWN)),
    **_each("add_hit", Does(HITS, HITS, HITS)),
    **_each("get_most_popular", Does(HITS, gives_rows=OWN)),
}

METHODS: dict[str, dict[str, tuple[Does, ...]]] = {
    "mptt.": {**_TREE, **_each("save delete", _KEEPS_ORDER)},
    "treebeard.": {**_TREE, **_each("delete", Does(TREE))},
    "tree_queries.": _each("ancestors descendants", Does(gives_rows=TREE)),
    "ordered_model.": {
        **_each("up down to top bottom above below swap", Does(TREE, updates=TREE)),
        **_each("previous next", Does(TREE, gives_row=OWN)),
        **_each("save", _KEEPS_ORDER),
    },
    "adminsortable.": _each("save", _KEEPS_ORDER),
    "solo.": _each("get_solo", Does(OWN, gives_row=OWN), Does(inserts=OWN, may="the first time")),
    "parler.": {
        **_each("safe_translation_getter has_translation get_translation", Does(TRANSLATIONS, may=_CACHED)),
        **_each("get_available_languages", Does(TRANSLATIONS)),
        **_each("create_translation", Does(inserts=TRANSLATIONS)),
        **_each("delete_translation", Does(TRANSLATIONS, may=_CACHED), Does(deletes=TRANSLATIONS)),
        **_each("save save_translations", Does(inserts=TRANSLATIONS, updates=TRANSLATIONS, may="changed translations")),
    },
    "safedelete.": _each("undelete", Does(updates=OWN)),
    "modelcluster.models.ClusterableModel": _CLUSTER,
    "wagtail.models.Page": _PAGE,
    "wagtail.contrib.forms.models.AbstractForm": _FORM_PAGE,
    "wagtail.contrib.forms.models.AbstractEmailForm": _FORM_PAGE,
    "wagtail.models.Collection": _TREE,
    "wagtail.models.TranslatableMixin": _TRANSLATABLE,
    "wagtail.models.RevisionMixin": _REVISED,
    "wagtail.models.Revision": {
        **_each("publish", Does(updates=f"{PAGE} {_REVISION}", may="if it is a page's"), _LOG),
        **_each("as_object as_page_object", Does(PAGE, gives_row=PAGE, may="if it is a page's")),
        **_each("is_latest_revision", Does(OWN)),
        **_each("get_previous get_next", Does(OWN, gives_row=OWN)),
    },
    "wagtail.models.Locale": _each("get_default get_active", Does(OWN, gives_row=OWN)),
    "wagtail.models.Site": {
        **_each("find_for_request", Does(f"{OWN} {PAGE}", gives_row=OWN, may=_CACHED)),
        **_each("get_site_root_paths", _ROOT_PATHS),
    },
    "wagtail.contrib.settings.models.": _each(
        "for_site for_request load", Does(OWN, gives_row=OWN), Does(inserts=OWN, may="the first time")
    ),
    "wagtail.search.models.Query": _SEARCH_TERM,
    "wagtail.contrib.search_promotions.models.Query": _SEARCH_TERM,
    "wagtail.documents.models.Document": _MEDIA,
    "wagtail.documents.models.AbstractDocument": _MEDIA,
    "wagtail.images.models.Image": _IMAGE,
    "wagtail.images.models.AbstractImage": _IMAGE,
}
"""By the name of a base class or, ending in a dot, of its package. `save` and `delete` add to Django's own flows."""

_SEARCH = _each("search autocomplete", Does(_SEARCHED, may="with the database as search backend"))
QUERY_METHODS: dict[str, dict[str, tuple[Does, ...]]] = {
    "wagtail.models.Page": {
        **_each("public not_public private", Does("wagtailcore.PageViewRestriction")),
        **_each("annotate_approved_schedule", Does(_REVISION)),
        **_each("annotate_site_root_state", Does(_SITE)),
        **_each("prefetch_workflow_states", Does(_IN_WORKFLOW)),
        **_each("unpublish", Does(updates=TREE)),
    },
    "wagtail.": _SEARCH,
    "mptt.": _each("rebuild partial_rebuild", Does(updates=TREE)),
}
"""Likewise, what the methods of a package's managers and querysets do besides reading the model's table."""

SOFT_DELETING = frozenset({"model_utils.models.SoftDeletableModel", "safedelete.", "django_softdelete.", "softdelete."})

_LOCALIZED = _each("localized localized_draft", Does(f"{_LOCALE} {OWN}", gives_row=OWN, may="unless in this language"))
PROPERTIES: dict[str, dict[str, tuple[Does, ...]]] = {
    "wagtail.models.Page": {
        **_each("specific", Does(gives_row=OWN)),
        **_each("url full_url", _ROOT_PATHS),
        **_each("current_workflow_state current_workflow_task_state", Does(_IN_WORKFLOW, may="unless prefetched")),
        **_each("approved_schedule scheduled_revision", Does(_REVISION, may="unless annotated")),
        **_LOCALIZED,
    },
    "wagtail.models.TranslatableMixin": _LOCALIZED,
}

_OF_USER, _OF_GROUP = "guardian.UserObjectPermission", "guardian.GroupObjectPermission"
_PERMISSION = "auth.Permission contenttypes.ContentType"
_HOLDER = "depends on who gets the permission, and for what"
_HELD = f"{_OF_USER} {_OF_GROUP} {USER_SETTING}.user_permissions auth.Group.permissions"
_GRANTS = f"{_OF_USER} {_OF_GROUP} auth.Permission auth.Group {USER_SETTING}.groups"
_GUARDIAN = "guardian.shortcuts."
_ADDRESS = "account.EmailAddress"
_PREFERENCES = "dynamic_preferences.GlobalPreferenceModel"
_THUMBNAILS = "thumbnail.KVStore"
_EASY = "easy_thumbnails.Source easy_thumbnails.Thumbnail"

FUNCTIONS: dict[str, tuple[Does, ...]] = {
    **_each("assign_perm", Does(_PERMISSION), Does(f"{_OF_USER} {_OF_GROUP}", _HELD, may=_HOLDER), prefix=_GUARDIAN),
    **_each("remove_perm", Does(_PERMISSION), Does(deletes=_HELD, may=_HOLDER), prefix=_GUARDIAN),
    **_each("get_perms get_objects_for_user", Does(_GRANTS, may="except for a superuser"), prefix=_GUARDIAN),
    **_each("get_user_perms", Does(f"{_OF_USER} auth.Permission"), prefix=_GUARDIAN),
    **_each("get_group_perms get_objects_for_group", Does(f"{_OF_GROUP} auth.Permission"), prefix=_GUARDIAN),
    **_each("get_users_with_perms", Does(_GRANTS, gives_rows=USER_SETTING), prefix=_GUARDIAN),
    **_each("get_groups_with_perms", Does(_OF_GROUP, gives_rows="auth.Group"), prefix=_GUARDIAN),
    **_each("get_anonymous_user", Does(USER_SETTING, gives_row=USER_SETTING), prefix=_GUARDIAN),
    **{f"waffle.{name}_is_active": (Does(f"waffle.{name}", may=_CACHED),) for name in ("flag", "switch", "sample")},
    **_each(
        "get_next_value get_next_values",
        Does(inserts="sequences.Sequence"),
        Does("sequences.Sequence", may="except on PostgreSQL and MySQL"),
        prefix="sequences.",
    ),
    **_each("actstream.action.send actstream.signals.action.send", Does(inserts="actstream.Action")),
    **_each(
        "actstream.actions.follow",
        Does("actstream.Follow", "actstream.Follow"),
        Does(inserts="actstream.Action", may="a new follower"),
    ),
    **_each("actstream.actions.unfollow", Does(deletes="actstream.Follow")),
    **_each("actstream.actions.is_following", Does("actstream.Follow")),
    **_each("notifications.signals.notify.send", Does(inserts="notifications.Notification")),
    **_each("post_office.mail.send post_office.mail.send_many", Does(inserts="post_office.Email")),
    **_each("sorl.thumbnail.get_thumbnail", Does(_THUMBNAILS, _THUMBNAILS, may=_CACHED)),
    **_each("sorl.thumbnail.delete", Does(_THUMBNAILS, deletes=_THUMBNAILS, may="with the default store")),
    **_each("easy_thumbnails.files.get_thumbnailer", Does(_EASY, _EASY, may="when a thumbnail is asked for")),
    **_each(
        "send_email_confirmation setup_user_email complete_signup",
        Does(_ADDRESS),
        Does(inserts=_ADDRESS, may="a new address"),
        prefix="allauth.account.utils.",
    ),
    **_each("guardian.core.ObjectPermissionChecker", Does(_GRANTS, may="when it is asked")),
    **_each(
        "dynamic_preferences.registries.global_preferences_registry.manager",
        Does(_PREFERENCES, _PREFERENCES, may=_CACHED),
    ),
    **_each("allauth.account.utils.has_verified_email", Does(_ADDRESS)),
    **_each("allauth.account.utils.filter_users_by_email", Does(f"{_ADDRESS} {USER_SETTING}")),
    **_each("allauth.utils.email_address_exists", Does(f"{_ADDRESS} {USER_SETTING}")),
    **_each("allauth.account.utils.filter_users_by_username", Does(gives_rows=USER_SETTING)),
    **_each("allauth.mfa.utils.is_mfa_enabled", Does("mfa.Authenticator")),
    **_each(
        "axes.utils.reset axes.utils.reset_request", Does(deletes="axes.AccessAttempt", may="with its default handler")
    ),
    **_each("django_q.tasks.schedule", Does(inserts="django_q.Schedule")),
    **_each("allauth.account.utils.perform_login", Does(_ADDRESS, updates=USER_SETTING, may="up to the settings")),
    **_each("django.contrib.auth.models.update_last_login", Does(updates=USER_SETTING)),
}
"""By dotted name."""

_CONSTANCE = "constance.Constance"
_FIRST_VALUE = Does(inserts=_CONSTANCE, may="the first time")
CONSTANCE_READ = (Does(_CONSTANCE, may=_CACHED), _FIRST_VALUE)
CONSTANCE_WRITE = (Does(_CONSTANCE, updates=_CONSTANCE), _FIRST_VALUE)

_OAUTH_TOKEN = Does(f"oauth2_provider.AccessToken oauth2_provider.Application {USER_SETTING}")
SWAPPED_BY = {
    "oauth2_provider.AccessToken": "OAUTH2_PROVIDER_ACCESS_TOKEN_MODEL",
    "oauth2_provider.Application": "OAUTH2_PROVIDER_APPLICATION_MODEL",
}
"""The settings that may name another model in place of a package's."""
KNOX = "knox.auth.TokenAuthentication"
_KNOX_CHECK = (Does(f"knox.AuthToken {USER_SETTING}"), Does(deletes="knox.AuthToken", may="an expired token"))
_USER = Does(USER_SETTING, gives_row=USER_SETTING)
_SAVES_USER = Does(inserts=USER_SETTING, gives_row=USER_SETTING, may="unless it is told not to commit")
_POSTED = "when its form is sent"
INHERITED: dict[str, dict[str, tuple[Does, ...]]] = {
    "TokenAuthentication": _each("authenticate authenticate_credentials", Does(f"authtoken.Token {USER_SETTING}")),
    KNOX: _each("authenticate authenticate_credentials", *_KNOX_CHECK),
    "OAuth2Authentication": _each("authenticate", _OAUTH_TOKEN),
    "JWTAuthentication": {**_each("get_user", _USER), **_each("authenticate", Does(USER_SETTING))},
    "ModelBackend": {
        **_each("authenticate get_user", _USER),
        **_each(
            "has_perm get_all_permissions get_user_permissions get_group_permissions",
            Does(f"auth.Permission {USER_SETTING}.user_permissions {USER_SETTING}.groups", may=_CACHED),
        ),
    },
    "OIDCAuthenticationBackend": {
        **_each("filter_users_by_claims", Does(gives_rows=USER_SETTING)),
        **_each("create_user", Does(inserts=USER_SETTING, gives_row=USER_SETTING)),
    },
    "DefaultAccountAdapter": _each("save_user", _SAVES_USER),
    "DefaultSocialAccountAdapter": _each(
        "save_user", Does(_ADDRESS, f"{USER_SETTING} {_ADDRESS} socialaccount.SocialAccount", gives_row=USER_SETTING)
    ),
    "allauth.account.views.SignupView": _each(
        "dispatch post form_valid", Does(f"{USER_SETTING} {_ADDRESS}", f"{USER_SETTING} {_ADDRESS}", may=_POSTED)
    ),
    "allauth.account.views.LoginView": _each(
        "dispatch post form_valid", Does(f"{USER_SETTING} {_ADDRESS}", updates=USER_SETTING, may=_POSTED)
    ),
    "SignupForm": _each("save", Does(inserts=f"{USER_SETTING} {_ADDRESS}", gives_row=USER_SETTING)),
    "TokenObtainPairSerializer": _each("validate", Does(USER_SETTING)),
}
"""By the name of a base class that is no model: what its methods do when a subclass calls them."""
