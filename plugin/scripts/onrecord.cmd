@echo off
rem Starts the installed onrecord where a host has no POSIX shell. See the file beside this one.
setlocal
set "program="
if exist "%USERPROFILE%\.local\bin\onrecord.exe" set "program=%USERPROFILE%\.local\bin\onrecord.exe"
rem This searches the PATH alone, and not the agent's project.
for %%P in (onrecord.exe) do if not "%%~$PATH:P"=="" set "program=%%~$PATH:P"
if defined program if "%~1"=="hook" "%program%" hook "%~2" --plugin
if defined program if "%~1"=="mcp" "%program%" mcp --agent "%~2" --plugin
if defined program exit /b
if not "%~1"=="hook" exit /b 1
"%SystemRoot%\System32\findstr.exe" /r "hook_event_name.:.SessionStart" >nul 2>nul && echo {"systemMessage": "onrecord: memory is off, as the program is not on the PATH. In a clone of its repository, run `uv tool install .`, then restart this agent."}
exit /b 0
