@echo off
rem Installs Airlift from its release archive for Windows, and registers the layer with the Vulkan loader.
setlocal EnableExtensions DisableDelayedExpansion

for %%F in ("%~dp0..") do set "source=%%~fF"
set "prefix="
set "default_prefix=%LOCALAPPDATA%\Airlift"
set "hive=HKCU"
set "action=install"

:next_argument
if "%~1"=="" goto arguments_read
if "%~1"=="--prefix" goto read_prefix
if "%~1"=="--all-users" goto read_all_users
if "%~1"=="--unregister" goto read_unregister
goto usage

:read_prefix
if "%~2"=="" goto usage
set "prefix=%~f2"
shift
shift
goto next_argument

:read_all_users
set "default_prefix=%ProgramFiles%\Airlift"
set "hive=HKLM"
shift
goto next_argument

:read_unregister
set "action=unregister"
shift
goto next_argument

:arguments_read
if not defined prefix set "prefix=%default_prefix%"
if "%prefix:~-1%"=="\" set "prefix=%prefix:~0,-1%"
set "key=%hive%\Software\Khronos\Vulkan\ExplicitLayers"
set "manifest=%prefix%\share\vulkan\explicit_layer.d\VkLayer_airlift.json"
goto %action%

:install
if not exist "%source%\bin\VkLayer_airlift.dll" goto no_archive
if /i "%prefix%"=="%source%" goto register
for %%F in (bin include lib libexec share) do (
    xcopy "%source%\%%F" "%prefix%\%%F" /e /i /q /y >nul
    if errorlevel 1 goto cannot_copy
)

:register
reg add "%key%" /v "%manifest%" /t REG_DWORD /d 0 /f >nul
if errorlevel 1 goto cannot_register
echo Installed in "%prefix%". Start an application with:
echo     "%prefix%\bin\airlift" run -- .\app.exe
exit /b 0

:unregister
reg delete "%key%" /v "%manifest%" /f >nul
if errorlevel 1 exit /b 1
echo The layer in "%prefix%" is no longer registered. Its files may be deleted.
exit /b 0

:no_archive
echo Unpack the whole release archive for Windows, and run the scripts\install.cmd in it. 1>&2
exit /b 1

:cannot_copy
echo Cannot copy to "%prefix%". Close the applications that use Airlift; --all-users needs an administrator. 1>&2
exit /b 1

:cannot_register
echo Cannot write to %key%; --all-users needs an administrator. 1>&2
exit /b 1

:usage
echo usage: install.cmd [--prefix DIR] [--all-users] [--unregister] 1>&2
exit /b 2
