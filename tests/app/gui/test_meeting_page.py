from dataclasses import replace

import pytest
from pypdf import PdfReader

from minutary_app.export.formats import ExportFormat
from minutary_app.gui.state.exports import ExportContent, export_to_files
from minutary_app.gui.state.queue_runner import PauseReason
from minutary_app.library.records import Request
from minutary_app.minutes.document import MinutesItem
from minutary_app.minutes.edits import ReplaceSuggestions
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_engine.models.sources import BUILT_IN_MODEL_PREFIX, ModelRole
from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.transcript import Segment, Transcript, format_speaker_label, interpolate_word_times
from support.gui import JOB_TIMEOUT_MS, trigger_menu_item, wait_for_dialog
from support.transcripts import PLANNING_TRANSCRIPT, SHORT_FLAC_BYTES, store_meeting


def make_numbered_segment(index):
    words = interpolate_word_times(f"Remark number {index}.", 3 * index, 3 * index + 1)
    return Segment(format_speaker_label(index % 3), tuple(words))


def test_long_meeting_loads_in_batches_and_exports_pdf(launch_window, qtbot, library, tmp_path):
    segments = tuple(make_numbered_segment(index) for index in range(1800))
    meeting = library.add_meeting("Long", [], Transcript(segments, 5400, missed=((2, 3), (5399, 5400))))
    window = launch_window()
    window.open_meeting(meeting.id, start_seconds=3 * 1700)
    page = window.meeting_page
    qtbot.waitUntil(lambda: page.editor.textCursor().block().text() == "Remark number 1700.")
    assert [row.segment for row in page.editor.rows] == [segments[0], None, *segments[1:], None]
    assert page.editor.toPlainText().splitlines() == [row.text for row in page.editor.rows]

    items = [MinutesItem(ItemKind.DECISION, f"Decision {index}", (TimeSpan(index, index + 1),)) for index in range(50)]
    apply_minutes_edit(library, meeting.id, ReplaceSuggestions(items))
    window.context.notify_library_changed()
    qtbot.waitUntil(lambda: bool(page.document.minutes.items))
    page.tab_bar.setCurrentIndex(1)
    qtbot.waitUntil(lambda: list(page.minutes_tab.view.rows_by_item_id) == [item.id for item in items])

    pdf_path = tmp_path / "long.pdf"
    export_to_files(window.context, {pdf_path: meeting}, ExportFormat.PDF, ExportContent.TRANSCRIPT)
    qtbot.waitUntil(pdf_path.exists, timeout=JOB_TIMEOUT_MS)
    assert "1799" in PdfReader(pdf_path).pages[-1].extract_text()


def test_change_by_another_process_is_shown(meeting_page, qtbot, run_minutary):
    run_minutary("meetings", "rename", 1, "Renamed")
    qtbot.waitUntil(lambda: meeting_page.title_edit.text() == "Renamed")


@pytest.mark.parametrize(("model_name", "expects_notice"), [(f"{BUILT_IN_MODEL_PREFIX} (1)", True), ("CAM++", False)])
def test_fallback_notice_follows_speaker_model(launch_window, library, model_name, expects_notice):
    store_meeting(library, replace(PLANNING_TRANSCRIPT, models={ModelRole.EMBEDDER.value: model_name}))
    window = launch_window()
    window.open_meeting(1)
    banner = window.meeting_page.status_panel.banner
    assert banner.isVisible() == expects_notice
    assert banner.label.text().startswith("The built-in voice model stood in") == expects_notice


def test_transcribe_again_starts_from_previous_request(launch_window, qtbot, library, tmp_path):
    request = Request(speakers=25, language="de", engine="joint", joint_model=tmp_path)
    with library.tracks.create_track() as track_path:
        track_path.write_bytes(SHORT_FLAC_BYTES)
        library.add_meeting("Weekly", [track_path], PLANNING_TRANSCRIPT, request=request)
    window = launch_window()
    window.queue_runner.set_paused(PauseReason.DOWNLOADING, True)
    window.open_meeting(1)
    trigger_menu_item(window.meeting_page.more_menu, "Transcribe again…")
    dialog = wait_for_dialog(qtbot, window)
    dialog.language_combo_box.setCurrentText("French")
    dialog.submit_button.click()
    assert library.meeting(1).request == replace(request, language="fr")


def test_player_is_hidden_without_audio(window, meeting_page, library):
    window.open_meeting(library.add_meeting("Imported", [], library.transcript(1)).id)
    assert meeting_page.player_bar.isHidden()
    window.open_meeting(1)
    assert meeting_page.player_bar.isVisible()
