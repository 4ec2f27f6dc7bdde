from django.urls import path
from rest_framework.parsers import MultiPartParser

from annotation import api as work
from annotation.owner_api import pairs, protocol, team
from candidates import api as candidates
from candidates import research_api as research
from comparisons import api as comparisons
from config.operations import api as operations
from dashboards import api as dashboards
from exchange import api as files
from judging import api as judging
from people import api as people
from rubrics import api as rubrics
from studies import api as studies
from studies.endpoints import resource
from studies.runs import api as runs
from webhooks import api as webhooks

STUDY, ASSIGNMENT = "studies/<slug:slug>/", "assignments/<slug:public_id>/"
WEBHOOK = "webhooks/<slug:public_id>/"

urlpatterns = [
    path(ASSIGNMENT + "vote/", resource(work.vote), name="api-vote"),
    path(STUDY + "next/", resource(work.next_pair), name="api-next"),
    path(ASSIGNMENT, resource(work.get_assignment), name="api-assignment"),
    path(ASSIGNMENT + "figures/<str:name>", resource(work.get_figure), name="api-figure"),
    path(ASSIGNMENT + "draft/", resource(work.get_draft, work.draft), name="api-draft"),
    path(ASSIGNMENT + "skip/", resource(work.skip), name="api-skip"),
    path(ASSIGNMENT + "activity/", resource(work.activity), name="api-activity"),
    path(ASSIGNMENT + "note/", resource(work.get_thread, work.note), name="api-note"),
    path(ASSIGNMENT + "ruling/", resource(work.ruling), name="api-ruling"),
    path("tokens/", resource(studies.list_tokens, studies.create_token), name="api-tokens"),
    path("tokens/<int:number>/", resource(studies.revoke_token), name="api-token"),
    path("webhooks/", resource(webhooks.list_webhooks, webhooks.add_webhook), name="api-webhooks"),
    path(WEBHOOK, resource(webhooks.remove_webhook), name="api-webhook"),
    path(WEBHOOK + "test/", resource(webhooks.test_webhook), name="api-webhook-test"),
    path(
        WEBHOOK + "deliveries/", resource(webhooks.list_deliveries, webhooks.retry_deliveries), name="api-webhook-log"
    ),
    path(WEBHOOK + "deliveries/<slug:key>/", resource(webhooks.get_delivery), name="api-webhook-delivery"),
    path("studies/", resource(studies.list_studies, studies.create_study), name="api-studies"),
    path(STUDY, resource(studies.get_study, studies.change_study), name="api-study"),
    path(STUDY + "status/", resource(operations.set_study_status), name="api-status"),
    path(STUDY + "deletion/", resource(operations.delete_study), name="api-deletion"),
    path(STUDY + "protocol/", resource(protocol.change_settings), name="api-protocol"),
    path(STUDY + "events/", resource(studies.list_events), name="api-events"),
    path(STUDY + "jobs/<slug:public_id>/", resource(studies.get_job), name="api-job"),
    path(STUDY + "blinding-check/", resource(studies.check_blinding), name="api-blinding"),
    path(STUDY + "members/", resource(team.list_members, team.invite_member), name="api-members"),
    path(STUDY + "members/<slug:public_id>/", resource(team.change_member, team.remove_member), name="api-member"),
    path(STUDY + "members/<slug:public_id>/votes/", resource(team.list_votes), name="api-member-votes"),
    path(STUDY + "members/<slug:public_id>/erasure/", resource(people.erase_member), name="api-member-erasure"),
    path(STUDY + "replies/", resource(team.send_reply), name="api-replies"),
    path(STUDY + "open-link/", resource(people.get_open_link, people.set_open_link), name="api-open-link"),
    path(STUDY + "entry/", resource(people.get_terms, people.set_terms), name="api-entry"),
    path(STUDY + "rates/", resource(people.get_rates, people.set_rates, people.remove_rates), name="api-rates"),
    path(STUDY + "pay/", resource(people.get_pay), name="api-pay"),
    path(STUDY + "pay/table/", resource(people.download_pay_table), name="api-pay-table"),
    path(STUDY + "bonuses/", resource(people.download_bonuses), name="api-bonuses"),
    path(STUDY + "copies/", resource(files.make_copy), name="api-copies"),
    path(STUDY + "work-report/", resource(team.download_work_report), name="api-work-report"),
    path(STUDY + "uploads/", resource(files.upload_files, parsers=[MultiPartParser]), name="api-uploads"),
    path(STUDY + "uploads/<slug:key>/", resource(files.upload_more, parsers=[MultiPartParser]), name="api-upload"),
    path(STUDY + "uploads/<slug:key>/preview/", resource(files.preview_upload), name="api-preview"),
    path(STUDY + "uploads/<slug:key>/import/", resource(files.import_upload), name="api-import"),
    path(STUDY + "uploads/<slug:key>/rejected/", resource(files.download_rejected), name="api-rejects"),
    path(STUDY + "batches/", resource(files.list_batches), name="api-batches"),
    path(STUDY + "batches/<int:number>/", resource(files.change_batch, files.delete_batch), name="api-batch"),
    path(STUDY + "batches/<int:number>/undoing/", resource(files.rehearse_undoing), name="api-batch-undoing"),
    path(STUDY + "pairs/", resource(pairs.list_pairs), name="api-pairs"),
    path(STUDY + "pairs/<slug:public_id>/", resource(pairs.get_pair), name="api-pair"),
    path(STUDY + "pairs/<slug:public_id>/ruling/", resource(pairs.rule_on_pair), name="api-pair-ruling"),
    path(STUDY + "pairs/<slug:public_id>/gold/", resource(pairs.set_gold_answer), name="api-pair-gold"),
    path(STUDY + "gold/", resource(pairs.make_gold), name="api-gold"),
    path(STUDY + "stranded/", resource(pairs.list_stranded, pairs.decide_stranded), name="api-stranded"),
    path(STUDY + "rulings/<slug:public_id>/undo/", resource(pairs.undo_rulings), name="api-undo-rulings"),
    path(STUDY + "notes/", resource(pairs.list_notes), name="api-notes"),
    path(STUDY + "rubrics/", resource(rubrics.list_rubrics), name="api-rubrics"),
    path(STUDY + "rubrics/<slug:public_id>/", resource(rubrics.review_rubric), name="api-rubric"),
    path(STUDY + "rubric-run/", resource(rubrics.get_rubric_run, rubrics.steer_rubric_run), name="api-rubric-run"),
    path(
        STUDY + "prompts/<slug:kind>/",
        resource(studies.get_prompt, studies.set_prompt, rubrics.try_prompt),
        name="api-prompt",
    ),
    path(STUDY + "model-test/", resource(rubrics.try_model), name="api-model-test"),
    path(STUDY + "runs/", resource(runs.list_runs), name="api-runs"),
    path(STUDY + "runs/<slug:public_id>/", resource(runs.get_run, runs.steer_run), name="api-run"),
    path(STUDY + "orders/", resource(operations.order_runs), name="api-orders"),
    path(STUDY + "orders/pace/", resource(operations.get_pace), name="api-pace"),
    path(STUDY + "orders/outcome/", resource(operations.get_outcome), name="api-outcome"),
    path(STUDY + "systems/", resource(candidates.create_system), name="api-systems"),
    path(STUDY + "documents/", resource(research.get_documents, research.remove_documents), name="api-documents"),
    path(STUDY + "uploads/<slug:key>/documents/", resource(research.add_documents), name="api-add-documents"),
    path(STUDY + "passages/", resource(research.download_passages, research.find_passages), name="api-passages"),
    path(STUDY + "query-makers/", resource(research.create_query_maker), name="api-query-makers"),
    path(STUDY + "reports/<int:number>/trace/", resource(research.get_trace), name="api-candidate-trace"),
    path(STUDY + "screens/", resource(candidates.create_screen), name="api-screens"),
    path(STUDY + "stages/", resource(candidates.get_stages), name="api-stages"),
    path(STUDY + "queries/", resource(candidates.list_queries), name="api-queries"),
    path(STUDY + "queries/<int:number>/", resource(candidates.overrule_query), name="api-query"),
    path(STUDY + "reports/<int:number>/", resource(candidates.overrule_report), name="api-candidate"),
    path(STUDY + "judges/", resource(judging.create_judge), name="api-judges"),
    path(STUDY + "judges/<slug:public_id>/differences/", resource(judging.list_differences), name="api-differences"),
    path(
        STUDY + "trained-models/",
        resource(judging.note_trained_model, judging.forget_trained_model),
        name="api-trained-models",
    ),
    path(STUDY + "scorers/", resource(judging.create_scorer), name="api-scorers"),
    path(STUDY + "probe-writers/", resource(judging.create_probe_writer), name="api-probe-writers"),
    path(STUDY + "probes/", resource(judging.list_probes), name="api-probes"),
    path(STUDY + "probes/<slug:public_id>/", resource(judging.screen_probe), name="api-probe"),
    path(STUDY + "batches/<int:number>/name/", resource(files.name_batch), name="api-batch-name"),
    path(STUDY + "system-name/", resource(files.name_system), name="api-system-name"),
    path(STUDY + "opponents/", resource(files.list_opponents), name="api-opponents"),
    path(STUDY + "comparison/", resource(comparisons.compare), name="api-comparison"),
    path(STUDY + "match-ups/", resource(comparisons.list_match_ups, files.create_match_ups), name="api-match-ups"),
    path(
        STUDY + "match-ups/<slug:public_id>/",
        resource(comparisons.get_match_up, comparisons.steer_match_up),
        name="api-match-up",
    ),
    path(STUDY + "reasons/", resource(comparisons.list_reasons), name="api-reasons"),
    path(STUDY + "theme-finders/", resource(comparisons.create_theme_finder), name="api-theme-finders"),
    path(STUDY + "paper/", resource(dashboards.download_paper), name="api-paper"),
    path(STUDY + "progress/", resource(dashboards.get_progress), name="api-progress"),
    path(STUDY + "stats/", resource(dashboards.get_statistics), name="api-stats"),
    path(STUDY + "stats/text/", resource(dashboards.describe_statistics), name="api-stats-text"),
    path(STUDY + "methods/", resource(dashboards.get_methods), name="api-methods"),
    path(STUDY + "report/", resource(dashboards.download_report), name="api-report"),
    path(STUDY + "export/<slug:name>/", resource(files.download_export), name="api-export"),
    path(STUDY + "releases/", resource(files.list_releases, files.create_release), name="api-releases"),
    path(STUDY + "releases/<str:name>/", resource(files.download_release), name="api-release"),
]
