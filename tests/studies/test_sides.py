import pytest

from studies.sides import Sides


@pytest.mark.parametrize(
    ("written", "retold"),
    [
        ("Report 1 beats report 2.", "Report 2 beats Report 1."),
        ("Reports 1 and 2 differ; Report 2's table helps.", "Report 2 and Report 1 differ; Report 1's table helps."),
        (
            "Report 1 reports 2 trials, and both report 2 deaths.",
            "Report 2 reports 2 trials, and both report 2 deaths.",
        ),
        ("In Report 1, 2 citations are fake.", "In Report 2, 2 citations are fake."),
        ("Report one beats Report (2).", "Report 2 beats Report 1."),
        ("**Report** 1 beats R-2, as Answer 1 shows.", "Report 2 beats Report 1, as Report 2 shows."),
        ("Report one of the trials.", "Report one of the trials."),
        ("report_a beats report b.", "Report 2 beats Report 1."),
        (
            "Report #1 beats report-2, and Report\u00a01 is no report no. 2.",
            "Report 2 beats Report 1, and Report 2 is no Report 1.",
        ),
        ("R1 is clearer than R2's table.", "Report 2 is clearer than Report 1's table."),
        ("An R2 of 0.8, R2 = 0.7, R2-D2, HR1 and DeepSeek-R1.", "An R2 of 0.8, R2 = 0.7, R2-D2, HR1 and DeepSeek-R1."),
        ("They report 1-2 cases.", "They report 1-2 cases."),
        ("报告1比报告二清楚。", "报告2比报告1清楚。"),
        ("Report 1 explains 新质 well.", "Report 2 explains 新质 well."),
        ("两份报告一样，报告一般。", "两份报告一样，报告一般。"),
        ("Both report 12 cases and report a rise of 1.5.", "Both report 12 cases and report a rise of 1.5."),
    ],
)
def test_words_written_in_the_other_order_are_renumbered(written, retold):
    assert Sides("a").retold(written, Sides("b")) == retold
    assert Sides("b").retold(written, Sides("b")) == written


def test_r1_is_left_alone_where_the_reports_speak_of_an_r1():
    about = "How was R1 trained?"
    assert Sides("b").stored_text("Does R2 explain R1?", about) == "Does ⟦a⟧ explain R1?"
