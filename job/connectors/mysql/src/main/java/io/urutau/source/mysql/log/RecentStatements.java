package io.urutau.source.mysql.log;

import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.ddl.UnparsedStatement;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidSet;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The DDL statements that a reader has passed lately. A table is described a moment before the
 * reader follows it, and must not miss those that came in between.
 */
final class RecentStatements {
  private static final long MAX_CHARACTERS = 4 << 20;

  /** What a statement costs beside its text, as a number of characters. */
  private static final int OVERHEAD = 200;

  record LoggedStatement(Gtid gtid, UnparsedStatement statement) {
    private long size() {
      return (long) OVERHEAD + statement.text().length();
    }
  }

  private final Deque<LoggedStatement> statements = new ArrayDeque<>();
  private long characters;

  /** Has the statements that were never read, or that have been forgotten. */
  private GtidSet unknown;

  /** The reader reads the binlog after {@code start}. */
  RecentStatements(GtidSet start) {
    unknown = start;
  }

  void add(Gtid gtid, DdlStatement statement) {
    statements.addLast(new LoggedStatement(gtid, statement.unparsed()));
    characters += statements.getLast().size();
    while (characters > MAX_CHARACTERS) {
      LoggedStatement oldest = statements.removeFirst();
      characters -= oldest.size();
      // Without gaps the set stays small. A position that has a GTID mostly has the lower ones too.
      unknown = unknown.with(oldest.gtid().origin(), 1, oldest.gtid().number());
    }
  }

  /** Returns whether every statement that the reader has passed after this position is known. */
  boolean reachBackTo(GtidSet position) {
    return position.covers(unknown);
  }

  /** Returns the known statements that are not in this set, in the order of the binlog. */
  List<LoggedStatement> after(GtidSet position) {
    return statements.stream()
        .filter(logged -> !position.contains(logged.gtid().origin(), logged.gtid().number()))
        .toList();
  }
}
