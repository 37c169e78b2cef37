"""A meeting with actions."""

from minutary_app.minutes.document import Due, HeaderField, MinutesItem, Owner
from minutary_app.minutes.edits import AddItem, EditBatch, SetHeaderField
from minutary_app.minutes.storage import apply_minutes_edit
from minutary_engine.summarization.items import ItemKind
from support.minutes import OFFICE_TRANSCRIPT, write_scripted_draft
from support.transcripts import store_meeting

DRAFTED_ACTION_TEXT = "Bo said: I will call the owner by Friday."
TYPED_ACTION_TEXT = "=1+1; sign the lease"


def store_meeting_with_actions(library):
    """Store a meeting on Wednesday 2020-03-04, with a drafted action of Bo's and a typed one of Ann's."""
    meeting_id = store_meeting(library, OFFICE_TRANSCRIPT).id
    write_scripted_draft(library, meeting_id)
    library.people.name_speaker(meeting_id, "Speaker 2", "Bo")
    typed_action = MinutesItem(ItemKind.ACTION, TYPED_ACTION_TEXT, owner=Owner("Ann"), due=Due("next week"))
    edit = EditBatch([AddItem(typed_action), SetHeaderField(HeaderField.DATE, "2020-03-04")])
    apply_minutes_edit(library, meeting_id, edit)
    return meeting_id
