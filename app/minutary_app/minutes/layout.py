"""Lays out minutes as the paragraphs and tables from which every document format is written."""

from collections.abc import Sequence
from dataclasses import replace

from minutary_app.export.document import Block, Paragraph, ParagraphStyle, Table
from minutary_app.library.records import Meeting
from minutary_app.minutes.actions import Action
from minutary_app.minutes.document import Due, HeaderField, ItemStatus, Minutes, MinutesItem, Owner, format_header
from minutary_app.minutes.headings import Headings
from minutary_app.minutes.review import join_sentences
from minutary_engine.summarization.items import ItemKind

LABELLED_HEADER_FIELDS = (HeaderField.DATE, HeaderField.LOCATION, HeaderField.ATTENDEES, HeaderField.APOLOGIES)
SECTION_KINDS = (
    (ItemKind.SUMMARY,),
    (ItemKind.TOPIC, ItemKind.POINT),
    (ItemKind.DECISION,),
    (ItemKind.ACTION,),
    (ItemKind.QUESTION,),
)
UNREVIEWED_MARK = "\u00a0\u2020"


def build_minutes_blocks(
    minutes: Minutes, meeting: Meeting, headings: Headings, matters_arising: Sequence[Action] = ()
) -> list[Block]:
    """Return the header and the sections, with a notice if any of their items is an unreviewed part of the draft.

    Unreviewed quotations are not written as minutes, so they follow under a heading of their own.
    """
    header = format_header(minutes, meeting)
    items = [item for item in minutes.items if item.status != ItemStatus.DISMISSED and item.text]
    quotations = [item for item in items if item.status == ItemStatus.SUGGESTED and not item.is_drafted]
    items = [item for item in items if item.status == ItemStatus.ACCEPTED or item.is_drafted]
    blocks: list[Block] = [Paragraph(ParagraphStyle.TITLE, header[HeaderField.TITLE])]
    statuses = {item.status for item in items}
    if statuses == {ItemStatus.SUGGESTED}:
        blocks.append(Paragraph(ParagraphStyle.BODY, headings.draft_notice, headings.draft))
    elif ItemStatus.SUGGESTED in statuses:
        blocks.append(Paragraph(ParagraphStyle.BODY, headings.partial_draft_notice, headings.draft))
        items = list(map(_mark_if_unreviewed, items))
    for field in LABELLED_HEADER_FIELDS:
        if header[field]:
            blocks.append(Paragraph(ParagraphStyle.BODY, header[field], getattr(headings, field)))
    if matters_arising:
        carried_items = [_convert_carried_action(action, headings) for action in matters_arising]
        blocks.append(Paragraph(ParagraphStyle.HEADING, headings.matters_arising))
        blocks.append(_build_action_table(carried_items, headings))
    for kinds in SECTION_KINDS:
        if section_items := [item for item in items if item.kind in kinds]:
            blocks += _build_section(section_items, headings)
    if minutes.next_meeting:
        blocks.append(Paragraph(ParagraphStyle.HEADING, headings.next_meeting))
        blocks.append(Paragraph(ParagraphStyle.BODY, minutes.next_meeting))
    if quotations:
        blocks.append(Paragraph(ParagraphStyle.HEADING, headings.quotations))
        blocks.append(Paragraph(ParagraphStyle.BODY, headings.quotations_notice))
        for item in quotations:
            blocks.append(
                Paragraph(ParagraphStyle.BULLET, item.text, headings.quotation_labels[item.kind], item.moment)
            )
    return blocks


def _convert_carried_action(action: Action, headings: Headings) -> MinutesItem:
    """Show the due date where there is one, because "Friday" was relative to the earlier meeting."""
    text = action.text
    if action.is_done or not action.is_reviewed:
        text += f" ({headings.done if action.is_done else headings.draft})"
    due = Due.from_text(str(action.due_date or action.due_text))
    return MinutesItem(ItemKind.ACTION, text, owner=Owner.from_text(action.owner), due=due)


def _mark_if_unreviewed(item: MinutesItem) -> MinutesItem:
    return replace(item, text=item.text + UNREVIEWED_MARK) if item.status == ItemStatus.SUGGESTED else item


def _build_section(items: Sequence[MinutesItem], headings: Headings) -> list[Block]:
    kind = items[0].kind
    heading = Paragraph(ParagraphStyle.HEADING, headings.get_section_heading(kind))
    if kind == ItemKind.SUMMARY:
        return [heading, Paragraph(ParagraphStyle.BODY, join_sentences(item.text for item in items))]
    if kind == ItemKind.ACTION:
        return [heading, _build_action_table(items, headings)]
    return [heading, *map(_build_item_paragraph, items)]


def _build_item_paragraph(item: MinutesItem) -> Paragraph:
    style = ParagraphStyle.SUBHEADING if item.kind == ItemKind.TOPIC else ParagraphStyle.BULLET
    return Paragraph(style, item.text, moment=item.moment)


def _build_action_table(actions: Sequence[MinutesItem], headings: Headings) -> Table:
    rows = []
    for action in actions:
        text_cell = Paragraph(ParagraphStyle.BODY, action.text, moment=action.moment)
        owner_cell = Paragraph(ParagraphStyle.BODY, action.owner_name)
        due_cell = Paragraph(ParagraphStyle.BODY, action.due_text)
        rows.append([text_cell, owner_cell, due_cell])
    column_titles = [headings.action, headings.owner, headings.due]
    return Table(column_titles, column_width_percents=[60, 20, 20], rows=rows)
