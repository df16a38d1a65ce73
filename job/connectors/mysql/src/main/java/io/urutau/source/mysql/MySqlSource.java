package io.urutau.source.mysql;

import io.urutau.source.ChangeLog;
import io.urutau.source.QuerySource;
import io.urutau.source.Source;
import io.urutau.source.SourceAdministration;
import io.urutau.source.SourceCatalog;
import io.urutau.source.TableCopier;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.table.TableListing;
import java.util.Optional;

/** A MySQL server as a source. It never changes anything on the server. */
final class MySqlSource implements Source {

  private final MySqlConnectionFactory server;
  private final MySqlConnectionFactory copyServer;
  private final long serverId;
  private final TableListing listing = new TableListing();

  /** Tables are copied from {@code copyServer}, which may be {@code server} itself. */
  MySqlSource(MySqlConnectionFactory server, MySqlConnectionFactory copyServer, long serverId) {
    this.server = server;
    this.copyServer = copyServer;
    this.serverId = serverId;
  }

  @Override
  public SourceCatalog catalog() {
    return new MySqlCatalog(server, copyServer, serverId, listing);
  }

  @Override
  public ChangeLog log() {
    return new MySqlChangeLog(server, copyServer, serverId, listing);
  }

  @Override
  public SourceAdministration admin() {
    return new MySqlAdministration(server, copyServer, serverId);
  }

  @Override
  public Optional<TableCopier> copier() {
    return Optional.of(new MySqlCopier(server, copyServer));
  }

  @Override
  public Optional<QuerySource> queries() {
    return Optional.of(new MySqlQueries(server));
  }

  @Override
  public void close() {
    server.closeIdle();
    copyServer.closeIdle();
  }
}
