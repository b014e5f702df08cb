write_job job.sh 'minos-load hybrid,work_s=0.4'
