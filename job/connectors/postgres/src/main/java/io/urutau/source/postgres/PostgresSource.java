package io.urutau.source.postgres;

import io.urutau.source.ChangeLog;
import io.urutau.source.QuerySource;
import io.urutau.source.Source;
import io.urutau.source.SourceAdministration;
import io.urutau.source.SourceCatalog;
import io.urutau.source.TableCopier;
import io.urutau.source.postgres.spec.PostgresSettings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One Postgres database as a source, with the pipeline's replication slot and publication in it.
 */
final class PostgresSource implements Source {
  private final PostgresSourceContext context;
  private final PostgresCatalog catalog;

  PostgresSource(PostgresSettings settings, @Nullable String pipeline) {
    context = PostgresSourceContext.of(settings, pipeline);
    catalog = new PostgresCatalog(context);
  }

  @Override
  public SourceCatalog catalog() {
    return catalog;
  }

  @Override
  public ChangeLog log() {
    return new PostgresChangeLog(context);
  }

  @Override
  public SourceAdministration admin() {
    return new PostgresAdministration(context);
  }

  @Override
  public Optional<TableCopier> copier() {
    return Optional.of(new PostgresCopier(context));
  }

  @Override
  public Optional<QuerySource> queries() {
    return Optional.of(new PostgresQueries(context.server()));
  }

  @Override
  public void close() {
    context.server().close();
    SnapshotServer snapshotServer = context.snapshotServer();
    if (snapshotServer != null) {
      snapshotServer.server().close();
    }
  }
}
