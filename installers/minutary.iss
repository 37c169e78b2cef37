; Inno Setup. It installs for one user, and removes only what it installed: the library is elsewhere.

[Setup]
AppId=org.minutary.Minutary
AppName=Minutary
AppVersion={#Version}
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
DefaultDirName={autopf}\Minutary
DisableProgramGroupPage=yes
LicenseFile=..\LICENSE
OutputDir=..\dist
OutputBaseFilename=minutary-{#Version}-setup
PrivilegesRequired=lowest
UninstallDisplayIcon={app}\minutaryw.exe
WizardStyle=modern

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\build\frozen\minutary\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Minutary"; Filename: "{app}\minutaryw.exe"

[Run]
Filename: "{app}\minutaryw.exe"; Description: "Open Minutary"; Flags: nowait postinstall skipifsilent
