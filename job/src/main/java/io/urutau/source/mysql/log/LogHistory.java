package io.urutau.source.mysql.log;

import io.urutau.source.FollowedTable;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.List;

/** Checks that the server's log is the one that a position lies in, and reaches back to it. */
public final class LogHistory {
  /** Displaces no other reader. */
  private static final long VISITOR_ID = 0;

  /**
   * The head of a binlog file.
   *
   * @param created in seconds since 1970
   * @param before the transactions in earlier files
   */
  private record FileHead(long created, GtidSet before) {}

  private LogHistory() {}

  /** Fails unless the account can log in as a replica and be sent the log. */
  public static void checkAccess(Server server, Session session) {
    fileAfter(server, session.executed().executed());
  }

  /** See {@link Source#checkResume}. */
  public static void checkResume(
      Server server, Session session, GtidPosition from, List<FollowedTable> tables) {
    String uuid = session.serverUuid();
    GtidPosition now = session.mark();
    GtidSet executed = now.executed();
    for (FollowedTable followed : tables) {
      String origin = TableDefinition.of(followed.table()).server();
      if (!origin.equals(uuid)) {
        throw MySqlCodes.OTHER_SERVER.error(followed.table().name(), origin, uuid);
      }
      if (!executed.covers(((GtidPosition) followed.position()).executed())) {
        throw MySqlCodes.LOG_RESET.error(followed.position().label());
      }
    }
    if (!executed.covers(from.executed())) {
      throw MySqlCodes.LOG_RESET.error(from.label());
    }
    GtidSet purged = session.purged();
    if (!from.executed().covers(purged)) {
      throw MySqlCodes.LOG_PURGED.error();
    }
    // After a reset the numbers are given out again, but in files younger than the position.
    FileHead file = fileAfter(server, from.executed());
    boolean younger = file.created() > from.loggedBy() && file.created() <= now.loggedBy();
    if (younger && !file.before().union(purged).covers(from.executed())) {
      throw MySqlCodes.LOG_RESET.error(from.label());
    }
  }

  /** The file in which the server starts to look for the transactions after a set. */
  private static FileHead fileAfter(Server server, GtidSet position) {
    Event event = new Event();
    long created = 0;
    try (EventStream events = new EventStream(server, VISITOR_ID, position)) {
      while (true) {
        if (!events.next(event, EventStream.POLL)) {
          continue;
        }
        if (event.type() == Event.FORMAT_DESCRIPTION) {
          created = event.timestamp();
        } else if (event.type() == Event.PREVIOUS_GTIDS) {
          return new FileHead(created, Gtid.readSet(event.body()));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw server.failure(e);
    }
  }
}
