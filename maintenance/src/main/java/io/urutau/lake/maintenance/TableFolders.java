package io.urutau.lake.maintenance;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.urutau.lake.CatalogService;
import io.urutau.lake.InterruptCheck;
import io.urutau.lake.ServiceTableOperations;
import io.urutau.lake.storage.RenewingFileIO;
import io.urutau.lake.storage.SchemeFileIO;
import io.urutau.plan.TableName;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/**
 * Lists the files in a table's {@code data} and {@code metadata} folders, leaving out hidden files
 * and those of other tables.
 */
public final class TableFolders {
  private static final String METADATA = "metadata/";
  private static final Pattern METADATA_FILE = Pattern.compile(".*\\.metadata\\.json(\\.gz)?");

  /**
   * Matches Hadoop's checksum files, its marker of the current version, and other names that tools
   * mean to be hidden.
   */
  private static final Pattern HIDDEN =
      Pattern.compile("(?s)(.*/)?([._][^/]*|version-hint\\.text)");

  private static final JsonFactory JSON = new JsonFactory();

  private final MaintenanceContext context;
  private final String uuid;
  private final FileIO io;
  private final String root;
  private final Set<String> knownMetadata;

  /** The folders of other tables that lie inside this table's folders. */
  private final Set<String> nested = new HashSet<>();

  TableFolders(MaintenanceContext context) {
    TableMetadata table = context.load().current();
    context.requireGcEnabled(table);
    CatalogService service = ServiceTableOperations.serviceOf(context.table().operations());
    if (service.managesFiles()) {
      throw MaintenanceCodes.MANAGED_FILES.error(context.name(), service);
    }
    this.context = context;
    uuid = table.uuid();
    io = context.table().operations().io();
    root = LocationUtil.stripTrailingSlash(table.location()) + "/";
    knownMetadata =
        metadataFiles(table)
            .map(ReachableFiles::name)
            .collect(Collectors.toCollection(HashSet::new));
  }

  /** Returns the table's UUID. */
  String uuid() {
    return uuid;
  }

  /** Returns the table's current metadata file, and the earlier ones that it lists. */
  static Stream<String> metadataFiles(TableMetadata table) {
    return Stream.concat(
        Stream.ofNullable(table.metadataFileLocation()),
        table.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file));
  }

  /**
   * Passes each file to {@code files}. The first call discovers nested tables as it goes, so it may
   * pass some of their files. A second call leaves them all out.
   *
   * @throws UrutauException if another table has the same folders
   */
  void forEach(Consumer<FileInfo> files) {
    for (String folder : List.of(METADATA, "data/")) {
      list(
          context.name(),
          io,
          root + folder,
          file -> {
            InterruptCheck.check();
            if (file.location().startsWith(root) && isOurs(file.location())) {
              files.accept(file);
            }
          });
    }
  }

  private boolean isOurs(String location) {
    String path = location.substring(root.length());
    String name = ReachableFiles.name(location);
    if (METADATA_FILE.matcher(name).matches()) {
      String folder = path.substring(0, path.length() - name.length());
      if (!folder.equals(METADATA)) {
        nested.add(
            folder.endsWith("/" + METADATA) ? folder.replaceFirst(METADATA + "$", "") : folder);
      } else if (knownMetadata.add(name)
          && tableOf(location).filter(owner -> !owner.equals(uuid)).isPresent()) {
        throw MaintenanceCodes.SHARED_FOLDER.error(context.name(), location);
      }
    }
    return !HIDDEN.matcher(path).matches() && nested.stream().noneMatch(path::startsWith);
  }

  /** Passes on each file under a folder, whose location must end with a slash. */
  public static void list(
      TableName table, FileIO tableIo, String folder, Consumer<FileInfo> files) {
    FileIO io = RenewingFileIO.unwrap(tableIo);
    if (io instanceof SchemeFileIO storage) {
      storage.list(folder, files);
    } else if (io instanceof SupportsPrefixOperations storage) {
      storage.listPrefix(folder).forEach(files);
    } else {
      throw MaintenanceCodes.UNLISTABLE.error(table, io.getClass().getName());
    }
  }

  /**
   * Reads a metadata file as far as the table's UUID. Returns empty if the file is gone, or was
   * never finished.
   */
  private Optional<String> tableOf(String location) {
    boolean zipped =
        TableMetadataParser.Codec.fromFileName(location) == TableMetadataParser.Codec.GZIP;
    try (InputStream stream = io.newInputFile(location).newStream();
        JsonParser json = JSON.createParser(zipped ? new GZIPInputStream(stream) : stream)) {
      json.nextToken();
      for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
        json.nextToken();
        if (field.equals("table-uuid")) {
          return Optional.of(json.getText());
        }
        json.skipChildren();
      }
      return Optional.empty();
    } catch (NotFoundException | JsonProcessingException | EOFException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
