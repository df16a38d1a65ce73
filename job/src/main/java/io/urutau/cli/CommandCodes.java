package io.urutau.cli;

import io.urutau.event.Code;

/** Conditions that only a command meets. */
final class CommandCodes {
  static final Code FILE_EXISTS =
      Code.stop(
          70,
          "{file} exists, and init overwrites nothing",
          "name another file with -f, or remove this one");

  static final Code CANNOT_WRITE =
      Code.stop(
          71, "cannot write {file}: {error}", "name a file in a folder that you may write with -f");

  static final Code NO_TABLES =
      Code.stop(
          72,
          "{source} shows no table that could be mirrored",
          "check the database in the URI, and grant the account SELECT on its tables");

  static final Code STILL_RUNNING =
      Code.stop(
          73,
          "run {owner} of pipeline {pipeline} is alive, so nothing was released",
          "stop that run first");

  private CommandCodes() {}
}
