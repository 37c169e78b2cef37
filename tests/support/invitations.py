"""An invitation in the form that Outlook sends."""

INVITATION_TEXT = """BEGIN:VCALENDAR
VERSION:2.0
METHOD:REQUEST
BEGIN:VEVENT
UID:1
SUMMARY;LANGUAGE=en-GB:Board\\, March
DTSTART;TZID=W. Europe Standard Time:20200311T140000
LOCATION:Room 2
ORGANIZER;CN=Ann:mailto:ann@example.org
ATTENDEE;PARTSTAT=ACCEPTED:MAILTO:Ann@example.org
ATTENDEE;CN="张伟";PARTSTAT=NEEDS-ACTION:mailto:wei@example.org
ATTENDEE;CN=Di;PARTSTAT=DECLINED:mailto:di@example.org
ATTENDEE;CN=Room 2;CUTYPE=ROOM:mailto:room@example.org
DESCRIPTION:Dear all\\,\\n\\n1. The off
 ice\\n2. Hiring\\n\\n________________\\nMicrosoft Teams\\n- Join now
END:VEVENT
END:VCALENDAR
"""


def write_invitation(directory, text=INVITATION_TEXT, encoding="utf-8"):
    path = directory / "invitation.ics"
    path.write_text(text, encoding, newline="\r\n")
    return path
