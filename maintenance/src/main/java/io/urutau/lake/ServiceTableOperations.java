package io.urutau.lake;

import io.urutau.lake.storage.NoDeleteFileIO;
import io.urutau.plan.TableName;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * The operations on a table of a REST catalog. They check that the catalog applied each commit, and
 * they delete no file where the catalog's owner does that.
 */
public final class ServiceTableOperations implements TableOperations {
  private final TableOperations table;
  private final TableName name;
  private final CatalogService service;
  private final FileIO storage;

  ServiceTableOperations(
      TableOperations table, TableName name, CatalogService service, FileIO storage) {
    this.table = table;
    this.name = name;
    this.service = service;
    this.storage = storage;
  }

  /** Returns the service whose rules apply to a table. */
  public static CatalogService serviceOf(@Nullable TableOperations table) {
    return table instanceof ServiceTableOperations known ? known.service : CatalogService.GENERIC;
  }

  /**
   * Returns whether unused snapshots and files are someone else's to remove. Nessie says so with
   * {@code gc.enabled=false}, because its other branches may use the files.
   */
  public static boolean isCleanedByOwner(TableOperations table) {
    return table instanceof ServiceTableOperations known
        && (known.service.managesFiles()
            || !table.current().propertyAsBoolean(TableProperties.GC_ENABLED, true));
  }

  @Override
  public TableMetadata current() {
    return table.current();
  }

  @Override
  public TableMetadata refresh() {
    return table.refresh();
  }

  @Override
  public void commit(TableMetadata base, TableMetadata next) {
    table.commit(base, next);
    IgnoredChangeCheck.check(service, name, base, next, table.current());
  }

  @Override
  public FileIO io() {
    return isCleanedByOwner(this) ? new NoDeleteFileIO(storage) : storage;
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return table.metadataFileLocation(fileName);
  }

  @Override
  public LocationProvider locationProvider() {
    return table.locationProvider();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    return new ServiceTableOperations(table.temp(uncommitted), name, service, storage);
  }
}
