package io.urutau.lake.storage;

import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsBulkOperations;

/** Reads and writes files, and does nothing when it is asked to delete one. It cannot list. */
public record NoDeleteFileIO(FileIO storage) implements SupportsBulkOperations {
  @Override
  public InputFile newInputFile(String location) {
    return storage.newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return storage.newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return storage.newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {}

  @Override
  public void deleteFiles(Iterable<String> locations) {}

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }
}
