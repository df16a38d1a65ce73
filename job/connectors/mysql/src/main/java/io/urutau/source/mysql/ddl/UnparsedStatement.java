package io.urutau.source.mysql.ddl;

import io.urutau.source.mysql.server.TableNameComparison;

/** A statement's text, with all that is needed to parse it later. */
public record UnparsedStatement(
    String text, String database, SessionSqlSettings settings, TableNameComparison names) {
  public DdlStatement parse() {
    return new DdlStatement(settings.split(text, database), settings, names);
  }
}
