package io.urutau.source.mysql;

import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import io.urutau.source.SourceAdministration;
import io.urutau.source.mysql.log.BinlogHistoryCheck;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.List;
import java.util.OptionalLong;

/**
 * Answers {@code urutau check} and {@code urutau release} for MySQL, and measures the binlog.
 *
 * @param copyServer the server that tables are copied from, which may be {@code server} itself
 * @param serverId the id under which the pipeline reads the binlog
 */
record MySqlAdministration(
    MySqlConnectionFactory server, MySqlConnectionFactory copyServer, long serverId)
    implements SourceAdministration {
  @Override
  public List<CheckFinding> examine(List<TableRoute> routes) {
    try (MySqlSession session = server.connect();
        MySqlServerCheck check =
            new MySqlServerCheck(server, copyServer, session, serverId, routes)) {
      return check.examine();
    }
  }

  /** Returns the size of the whole binlog, because MySQL keeps it by age and not for a reader. */
  @Override
  public OptionalLong retainedLogBytes() {
    try (MySqlSession session = server.borrow()) {
      return OptionalLong.of(
          BinlogHistoryCheck.fileSizes(session).stream().mapToLong(size -> size).sum());
    }
  }

  @Override
  public List<String> release() {
    return List.of("nothing to remove: a pipeline keeps nothing on a MySQL server");
  }
}
