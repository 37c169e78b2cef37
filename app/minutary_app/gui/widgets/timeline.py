"""A lane of speech for each speaker, above the waveform."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import override

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from minutary_app.gui.config import RESPONSIVENESS_CONFIG
from minutary_app.gui.formatting import format_duration
from minutary_app.gui.state.document import MeetingDocument
from minutary_app.gui.theme import Color, get_color, get_speaker_color
from minutary_app.gui.translation import _
from minutary_engine.transcript import Seconds

# In pixels.
LABEL_WIDTH = 168
WAVEFORM_HEIGHT = 34
WAVEFORM_BAR_PITCH = 3
MAX_LANE_HEIGHT = 18
MAX_TOTAL_LANE_HEIGHT = 144


@dataclass(slots=True)
class Lane:
    speech_seconds: Seconds = 0
    x_spans: list[tuple[float, float]] = field(default_factory=list)


class Timeline(QWidget):
    seek_requested = Signal(float)
    speaker_clicked = Signal(QPoint, str)  # The global position, and the speaker's label.

    def __init__(self, document: MeetingDocument) -> None:
        super().__init__()
        self.setAccessibleName(_("Timeline"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.duration_seconds: Seconds = 1
        self._document = document
        self._waveform_peaks = b""
        self._position_seconds: Seconds = 0
        self._lane_height = 1
        self._speaker_labels: list[str] = []
        self._cached_pixmap = QPixmap()  # Everything except the playhead, which changes far more often.
        self._redraw_timer = QTimer(self, singleShot=True, interval=RESPONSIVENESS_CONFIG.timeline_redraw_delay_ms)
        self._redraw_timer.timeout.connect(self._invalidate_pixmap)
        document.transcript_changed.connect(self._update_lanes)

    def set_waveform(self, waveform_peaks: bytes, duration_seconds: Seconds) -> None:
        """`waveform_peaks` has a level from 0 to 255 for each of any number of equal time bins."""
        self._waveform_peaks = waveform_peaks
        self.duration_seconds = max(duration_seconds, 1)
        self._update_lanes()

    def set_position(self, position_seconds: Seconds) -> None:
        previous_x = int(self._convert_time_to_x(self._position_seconds))
        self._position_seconds = position_seconds
        if int(self._convert_time_to_x(position_seconds)) != previous_x:
            self.update()

    @override
    def changeEvent(self, event: QEvent) -> None:
        self._cached_pixmap = QPixmap()  # The theme or the font may have changed.

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        device_size = self.size() * self.devicePixelRatioF()
        if self._cached_pixmap.size() != device_size:
            self._cached_pixmap = QPixmap(device_size)
            self._cached_pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            self._cached_pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(self._cached_pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._draw_lanes(painter)
                self._draw_waveform(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._cached_pixmap)
            playhead_x = self._convert_time_to_x(self._position_seconds)
            painter.fillRect(QRectF(playhead_x - 0.75, 0, 1.5, self.height()), get_color(Color.TEXT))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        lane_index = int(event.position().y()) // self._lane_height
        if event.position().x() >= LABEL_WIDTH:
            self.mouseMoveEvent(event)
        elif lane_index < len(self._speaker_labels):
            self.speaker_clicked.emit(event.globalPosition().toPoint(), self._speaker_labels[lane_index])

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if LABEL_WIDTH <= x <= self.width():
            self.seek_requested.emit((x - LABEL_WIDTH) / (self.width() - LABEL_WIDTH) * self.duration_seconds)

    def _update_lanes(self) -> None:
        self._speaker_labels = self._document.speaker_labels
        lane_count = len(self._speaker_labels)
        self._lane_height = max(min(MAX_LANE_HEIGHT, MAX_TOTAL_LANE_HEIGHT // max(lane_count, 1)), 1)
        self.duration_seconds = max(self.duration_seconds, self._document.transcript.duration)
        self.setFixedHeight(self._lane_height * lane_count + WAVEFORM_HEIGHT + 4)
        self._redraw_timer.start()

    def _invalidate_pixmap(self) -> None:
        self._cached_pixmap = QPixmap()
        self.update()

    def _convert_time_to_x(self, seconds: Seconds) -> float:
        return LABEL_WIDTH + (self.width() - LABEL_WIDTH - 1) * seconds / self.duration_seconds

    def _compute_lanes(self) -> dict[str, Lane]:
        """Merge segments that are under half a pixel apart, which bounds the rectangles drawn for a long meeting."""
        lanes: dict[str, Lane] = defaultdict(Lane)
        for segment in self._document.segments:
            lane = lanes[segment.speaker]
            lane.speech_seconds += segment.end - segment.start
            start_x = self._convert_time_to_x(segment.start)
            if lane.x_spans and start_x - lane.x_spans[-1][1] < 0.5:
                start_x = lane.x_spans.pop()[0]
            lane.x_spans.append((start_x, self._convert_time_to_x(segment.end)))
        return lanes

    def _draw_lanes(self, painter: QPainter) -> None:
        font = painter.font()
        font.setPixelSize(max(min(12, self._lane_height - 2), 1))
        painter.setFont(font)
        lanes = self._compute_lanes()
        for lane_index, speaker_label in enumerate(self._speaker_labels):
            lane = lanes[speaker_label]
            color = get_speaker_color(speaker_label)
            label_rect = QRect(0, lane_index * self._lane_height, LABEL_WIDTH - 14, self._lane_height)
            alignment = Qt.AlignmentFlag.AlignVCenter
            painter.setPen(get_color(Color.SECONDARY_TEXT))
            speech_duration = format_duration(round(lane.speech_seconds, 3))
            painter.drawText(label_rect, alignment | Qt.AlignmentFlag.AlignRight, speech_duration)
            name = self._document.get_speaker_display_name(speaker_label)
            elided_name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, LABEL_WIDTH - 62)
            painter.setPen(color)
            painter.drawText(label_rect, alignment, elided_name)
            self._draw_spans(painter, lane_index, [(LABEL_WIDTH, self.width())], get_color(Color.HOVER))
            self._draw_spans(painter, lane_index, lane.x_spans, color)

    def _draw_spans(
        self, painter: QPainter, lane_index: int, x_spans: list[tuple[float, float]], color: QColor
    ) -> None:
        top = (lane_index + 0.28) * self._lane_height
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        for start_x, end_x in x_spans:
            painter.drawRoundedRect(QRectF(start_x, top, max(end_x - start_x, 1), 0.44 * self._lane_height), 2, 2)

    def _draw_waveform(self, painter: QPainter) -> None:
        bin_count = len(self._waveform_peaks)
        if not bin_count:
            return
        color = get_color(Color.SECONDARY_TEXT)
        color.setAlpha(150)
        width = self.width() - LABEL_WIDTH
        for x in range(0, width, WAVEFORM_BAR_PITCH):
            first_bin = bin_count * x // width
            last_bin = bin_count * (x + WAVEFORM_BAR_PITCH) // width
            peaks = self._waveform_peaks[first_bin : last_bin + 1]
            bar_height = max(sum(peaks) / len(peaks) / 255 * WAVEFORM_HEIGHT, 1)
            top = self.height() - (WAVEFORM_HEIGHT + bar_height) / 2
            painter.fillRect(QRectF(LABEL_WIDTH + x, top, 2, bar_height), color)
