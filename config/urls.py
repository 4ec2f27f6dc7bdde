from allauth.account import views as allauth
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path, re_path, register_converter
from django.urls.converters import StringConverter
from django.views.i18n import set_language

from annotation.views import bulk, decisions, gold, notes, own_work, pairs, protocol, stranded, team, threads, workspace
from candidates import research_views as research
from candidates import views as candidates
from config import api_docs
from config.operations import model_views
from config.operations import views as operations
from dashboards.views import home, judges, match_ups, overview, statistics
from exchange.views import copying, exports, imports, systems
from judging import views as judging
from pairmark import web
from pairmark.accounts import views as accounts
from people.views import account, arriving, entering, paying, recruiting
from rubrics.views import prompts, review, runs
from studies import views as studies
from studies.runs.views import run_card, steer_run
from webhooks import views as webhooks


class Steering(StringConverter):
    regex = "start|pause|cancel|delete"


class RulingAction(StringConverter):
    regex = "label|accept|redo|discard|dismiss"


register_converter(Steering, "steering")
register_converter(RulingAction, "ruling")

study_pages = [
    path("", overview.study_home, name="study"),
    path("work/", workspace.work, name="work"),
    path("practice/", workspace.practice, name="practice"),
    path("adjudicate/", workspace.adjudicate, name="adjudicate"),
    path("guidelines/", own_work.guidelines, name="guidelines"),
    path("my-work/", own_work.my_work, name="my-work"),
    path("my-work.csv", own_work.my_work_report, name="my-work-report"),
    path("my-work/<slug:public_id>/", threads.own_thread, name="my-pair"),
    path("start/", entering.entry_page, name="entry"),
    path("taking-part/", entering.part_page, name="taking-part"),
    path("taking-part/withdraw/", entering.withdraw, name="withdraw"),
    path("finish/", entering.finish_page, name="finish"),
    path("recruit/", recruiting.recruiting_page, name="recruiting"),
    path("recruit/link/", recruiting.save_link, name="save-link"),
    path("recruit/new-link/", recruiting.replace_link, name="replace-link"),
    path("recruit/entry/", recruiting.save_terms, name="save-terms"),
    path("team/<slug:public_id>/more-tries/", recruiting.allow_more_tries, name="more-tries"),
    path("pay/", paying.pay_page, name="pay"),
    path("pay/drop-rates/", paying.drop_rates, name="drop-rates"),
    path("pay/table.csv", paying.pay_table, name="pay-table"),
    path("pay/bonuses.txt", paying.bonuses, name="bonuses"),
    path("threads/<slug:public_id>/", threads.thread, name="thread"),
    path("settings/webhooks/", webhooks.study_page, name="study-webhooks"),
    path("settings/webhooks/<slug:public_id>/", webhooks.steer_own_hook, name="steer-own-webhook"),
    path("debrief/", own_work.debrief, name="debrief"),
    path("stranded/", stranded.stranded_page, name="stranded"),
    path("stranded/accept/", stranded.accept, name="accept-stranded"),
    path("stranded/discard/", stranded.discard, name="discard-stranded"),
    path("stranded/undo/<slug:public_id>/", stranded.undo, name="undo-stranded"),
    path("notes/", notes.notes_page, name="notes"),
    path("notes/read/", notes.mark_read, name="read-notes"),
    path("rulings/<int:number>/undo/", pairs.undo, name="undo-ruling"),
    path("pairs/", pairs.pair_list, name="pairs"),
    path("pairs/<slug:public_id>/", pairs.pair_detail, name="pair"),
    path("pairs/<slug:public_id>/gold/", pairs.give_gold, name="give-gold"),
    path("pairs/<slug:public_id>/retire/", pairs.retire_gold, name="retire-gold"),
    path("pairs/<slug:public_id>/rule/<ruling:action>/", pairs.rule, name="rule"),
    path("gold/", gold.gold, name="gold"),
    path("gold/pilot/", gold.pilot, name="pilot"),
    path("gold/promote/", gold.promote, name="promote"),
    path("gold/label/", workspace.label_gold, name="label-gold"),
    path("team/", team.team_page, name="team"),
    path("team/work.csv", team.work_report, name="work-report"),
    path("team/pause/", bulk.pause, name="pause-many"),
    path("team/reinstate/", bulk.reinstate, name="reinstate-many"),
    path("team/remove/", bulk.remove, name="remove-many"),
    path("team/quota/", bulk.set_quota, name="quota-many"),
    path("team/links/", bulk.new_links, name="links-many"),
    path("team/<slug:public_id>/", team.member_page, name="member"),
    path("team/<slug:public_id>/reasons/", threads.reasons_of, name="member-reasons"),
    path("team/<slug:public_id>/erase/", recruiting.erase, name="erase-member"),
    path("team/<slug:public_id>/pause/", decisions.pause, name="pause"),
    path("team/<slug:public_id>/hold/", decisions.hold, name="hold"),
    path("team/<slug:public_id>/reinstate/", decisions.reinstate, name="reinstate"),
    path("team/<slug:public_id>/retrain/", decisions.retrain, name="retrain"),
    path("team/<slug:public_id>/count-again/", decisions.count_again, name="count-again"),
    path("team/<slug:public_id>/undo/<int:number>/", decisions.undo, name="undo-decision"),
    path("team/<slug:public_id>/remove/", decisions.remove, name="remove"),
    path("rubrics/", runs.rubrics_page, name="rubrics"),
    path("rubrics/run/", runs.writer_card, name="rubric-run"),
    path("rubrics/run/<steering:action>/", runs.steer_writer, name="steer-writer"),
    path("rubrics/retry/", runs.retry, name="retry-rubrics"),
    path("rubrics/general/", runs.use_general, name="use-general"),
    path("rubrics/approve/", runs.approve_all, name="approve-rubrics"),
    path("rubrics/test/", runs.test_model, name="test-model"),
    path("rubrics/prompts/<slug:kind>/", prompts.prompt_page, name="prompt"),
    path("rubrics/prompts/<slug:kind>/try/", prompts.try_prompt, name="try-prompt"),
    path("rubrics/<slug:public_id>/", review.rubric_page, name="rubric"),
    path("rubrics/<slug:public_id>/approve/", review.approve_rubric, name="approve-rubric"),
    path("rubrics/<slug:public_id>/regenerate/", review.regenerate, name="regenerate"),
    path("runs/<slug:public_id>/", run_card, name="run"),
    path("runs/<slug:public_id>/<steering:action>/", steer_run, name="steer-run"),
    path("generate/", candidates.generate_page, name="generate"),
    path("sources/", research.sources_page, name="sources"),
    path("sources/add/", research.add_documents, name="add-documents"),
    path("sources/remove/", research.remove_documents, name="remove-documents"),
    path("sources/passages/", research.find_passages, name="find-passages"),
    path("sources/query-makers/", research.new_query_maker, name="new-query-maker"),
    path("generate/reports/<int:number>/trace/", research.trace_page, name="candidate-trace"),
    path("generate/systems/", candidates.new_system, name="new-system"),
    path("generate/screens/<slug:of>/", candidates.new_screen, name="new-screen"),
    path("generate/prompts/<slug:kind>/", candidates.save_prompt, name="save-prompt"),
    path("generate/<int:number>/", candidates.query_page, name="query"),
    path("generate/<int:number>/use/", candidates.choose_wording, name="choose-wording"),
    path("generate/reports/<int:number>/", candidates.rule_on_report, name="rule-on-report"),
    path("judges/", judges.judges_page, name="judges"),
    path("judges/new/judge/", judging.new_judge, name="new-judge"),
    path("judges/new/scorer/", judging.new_scorer, name="new-scorer"),
    path("judges/new/probe-writer/", judging.new_probe_writer, name="new-probe-writer"),
    path("judges/probes/", judging.probes_page, name="probes"),
    path("judges/training/", judging.training_page, name="training"),
    path("judges/<slug:public_id>/", judging.differences_page, name="differences"),
    path("import/", imports.import_page, name="import"),
    path("batches/<int:number>/undo/", imports.undo, name="undo-batch"),
    path("batches/<int:number>/place/", imports.place_batch, name="place-batch"),
    path("import/<slug:key>/", imports.preview_page, name="preview"),
    path("import/<slug:key>/rejected/", imports.rejects, name="rejects"),
    path("names/", systems.names_page, name="names"),
    path("names/system/", systems.rename_a_system, name="rename-system"),
    path("batches/<int:number>/name/", systems.rename_a_batch, name="rename-batch"),
    path("export/", exports.export_page, name="export"),
    path("export/<slug:name>/", exports.download, name="download"),
    path("releases/<str:name>/", exports.release, name="release"),
    path("match-ups/", match_ups.match_up_list, name="match-ups"),
    path("match-ups/<slug:key>.<slug:file_type>", match_ups.list_file, name="match-ups-file"),
    path("match-ups/new/", systems.choose_page, name="choose-match-ups"),
    path("match-ups/add/", systems.add, name="add-match-ups"),
    path("match-ups/themes/", match_ups.new_theme_finder, name="new-theme-finder"),
    path("match-ups/<slug:public_id>/", match_ups.match_up_page, name="match-up"),
    path("match-ups/<slug:public_id>/<slug:key>.<slug:file_type>", match_ups.breakdown_file, name="match-up-file"),
    path("match-ups/<slug:public_id>/more/", match_ups.more, name="match-up-more"),
    path("match-ups/<slug:public_id>/stop/", match_ups.stop, name="match-up-stop"),
    path("match-ups/<slug:public_id>/resume/", match_ups.resume, name="match-up-resume"),
    path("reasons/", match_ups.reasons_page, name="reasons"),
    path("statistics/<slug:section>/", statistics.statistics, name="statistics"),
    path("statistics/<slug:section>/<slug:key>.<slug:file_type>", statistics.statistics_file, name="panel-file"),
    path("report/", statistics.study_report, name="report"),
    path("paper/", statistics.paper_page, name="paper"),
    path("paper.zip", statistics.paper_zip, name="paper-zip"),
    path("settings/", protocol.protocol_page, name="protocol"),
    path("settings/set/", protocol.set_some, name="set-protocol"),
    path("settings/guidelines/", studies.guidelines_editor, name="edit-guidelines"),
    path("settings/blinding/", studies.blinding_page, name="blinding"),
    path("settings/blinding/seen/", studies.see_signs, name="see-signs"),
    path("figures/<str:name>", studies.figure, name="figure"),
    path("reports/<int:number>/original/", studies.original, name="original"),
    path("reports/<int:number>/notes/", studies.show_notes, name="show-notes"),
    path("settings/copy/", copying.copy_page, name="copy-study"),
    path("settings/log/", studies.event_log, name="log"),
    path("settings/status/", operations.lifecycle_page, name="lifecycle"),
    path("settings/delete/", operations.delete_study, name="delete-study"),
]
urlpatterns = [
    path("api/v1/", include("config.api_urls")),
    path("api/schema/", api_docs.schema, name="api-schema"),
    path("api/docs/", api_docs.docs, name="api-docs"),
    re_path("^api/v1/", api_docs.no_such_call, name="api-unknown"),
    path("studies/<slug:slug>/", include(study_pages)),
    path("", home.home, name="home"),
    path("new-study/", studies.new_study, name="new-study"),
    path("join/<slug:secret>/", studies.join, name="join"),
    path("invitations/<slug:public_id>/", studies.answer_invitation, name="answer-invitation"),
    path("take-part/<slug:secret>/", arriving.arrive, name="arrive"),
    path("go-on/<slug:secret>/", arriving.way_back, name="way-back"),
    path("no-digests/<str:secret>/", arriving.no_digests, name="no-digests"),
    path("account/", account.account, name="account"),
    path("account/tokens/", account.create_token, name="create-token"),
    path("account/tokens/<int:number>/revoke/", account.revoke_token, name="revoke-token"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path(
        "accounts/password/change/", accounts.not_for_recruits(allauth.password_change), name="account_change_password"
    ),
    path("accounts/password/set/", accounts.not_for_recruits(allauth.password_set), name="account_set_password"),
    path("accounts/forgot/", accounts.forgot_password, name="forgot"),
    path("server/", operations.status_page, name="status"),
    path("server/models/", model_views.models_page, name="models"),
    path("server/models/choose/<slug:public_id>/", model_views.choose_model, name="choose-model"),
    path("server/models/settings/", model_views.model_page, name="model"),
    path("server/models/test/", model_views.test_model, name="test-server-model"),
    path("server/models/remove/", model_views.remove_model, name="remove-model"),
    path("server/models/cap/", model_views.cap_study, name="cap-study"),
    path("server/people/", operations.people_page, name="people"),
    path("server/people/reset/", operations.reset_password, name="reset-password"),
    path("server/people/confirm/", operations.confirm_owner, name="confirm-account"),
    path("server/people/admin/", operations.make_admin, name="make-admin"),
    path("server/people/revoke/", operations.revoke_admin, name="revoke-admin"),
    path("server/people/erase/", operations.erase, name="erase"),
    path("server/webhooks/", webhooks.webhooks_page, name="webhooks"),
    path("server/webhooks/<slug:public_id>/", webhooks.steer_hook, name="steer-webhook"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("healthz", web.health, name="health"),
]

if settings.OIDC_NAME:
    from allauth.socialaccount.providers.openid_connect import views as oidc

    from studies import sso

    urlpatterns += [
        path("accounts/oidc/<slug:provider_id>/login/", sso.begin, name="openid_connect_login"),
        path("accounts/oidc/<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    ]
