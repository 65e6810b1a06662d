from azure.storage.filedatalake import DataLakeFileClient, DataLakeServiceClient


def files(account, body, drive):
    lake = DataLakeServiceClient(account).get_file_system_client("lake")
    # flow: PUT blob:lake
    lake.get_directory_client("daily").create_file("sales.csv").upload_data(body)
    # flow: LIST blob:lake
    lake.get_paths()
    # flow: DELETE blob:lake
    lake.delete_directory("old")
    # flow: GET blob:inbox
    DataLakeFileClient(account, "inbox", "sales.csv").download_file()
    # no flow: the method's name alone proves nothing
    drive.download_file()
